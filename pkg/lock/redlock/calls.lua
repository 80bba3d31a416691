-- The calls that a driver makes; this follows lines.lua. ARGV is a call's name
-- and its arguments. The reply is strings: the ms until the next deadline (0 if
-- there is none), "yes" or "no", and the call's results. Any call may be repeated.

local next_deadline = sweep()

local function keep(ticket, ttl)
  redis.call('ZADD', DEADLINES, now + ttl, ticket)
  next_deadline = math.min(next_deadline or math.huge, ttl + 1)
end

local calls = {}

-- It writes, so that a node that is full or read-only fails it.
function calls.ping()
  redis.call('SET', FLOOR, '0', 'NX')
  return {'yes'}
end

-- Asks for the node's vote. The manner says whom the ticket lets go first:
--   queue    holders and older waiters; if refused, it stands in line
--   try      holders and all waiters
--   granted  holders only, for a majority has voted for it already
-- Yes comes with the floor and the slots that others have. No comes with a reason:
--   ended    the ticket has been ended, or has made a later claim
--   size     the semaphore has another size, which follows
--   blocked  the owner in the way and the blocked names follow, and a text that is
--            the same on all nodes that have the same tickets in the way
--   slot     there is room, but not in this slot; its owner and the name follow,
--            and the slots that others have
function calls.claim(ticket, manner, ttl, fence, slot, owner, list)
  if redis.call('EXISTS', ended_key(ticket)) == 1 then return {'no', 'ended'} end
  local record = load(ticket)
  local latest = tonumber(fence) > tonumber(record.fence or 0)
  if not latest and slot ~= record.slot then return {'no', 'ended'} end

  local names, lines = read_lines(list)
  local taken, holders = '', {}
  if permits(ticket) and lines[1] then
    local agreed = size(lines[1])
    if agreed and agreed ~= permits(ticket) then return {'no', 'size', tostring(agreed)} end
    taken, holders = taken_slots(lines[1], ticket)
  end

  local place = (record.fence or manner == 'granted') and WAITING or manner == 'try' and 'X' or waiting(ticket)
  local blocked = obstacles(names, lines, ticket, place)
  if blocked or holders[slot] then
    if manner == 'queue' then
      if not record.entry then
        redis.call('HSET', ticket_key(ticket), 'names', list, 'owner', owner)
        move(names, lines, nil, place)
      end
      keep(ticket, ttl)
    end
    local other = redis.call('HGET', ticket_key(blocked and blocked.first or holders[slot]), 'owner')
    if not blocked then return {'no', 'slot', other, list, taken} end
    local cause = {blocked.first}
    for held in taken:gmatch('%d+') do cause[#cause + 1] = holders[held] end
    return {'no', 'blocked', other, table.concat(blocked, '\n'), table.concat(cause)}
  end

  if latest then
    redis.call('HSET', ticket_key(ticket), 'names', list, 'owner', owner, 'fence', fence, 'slot', slot)
  end
  if slot ~= record.slot then move(names, lines, record.entry, holding(ticket, slot)) end
  keep(ticket, ttl)
  return {'yes', redis.call('GET', FLOOR) or '0', taken}
end

-- Gives back a vote that made no majority. The fence tells it from the vote for a
-- later claim, which may have made one.
function calls.yield(ticket, manner, fence)
  local record = load(ticket)
  if not record.fence or tonumber(record.fence) > tonumber(fence) then return {'no'} end
  if manner == 'queue' then
    redis.call('HDEL', ticket_key(ticket), 'fence', 'slot')
    step_back(record, waiting(ticket))
  else
    remove(record)
  end
  return {'yes'}
end

-- Yes comes with what a claim needs to put the lease on another node. A vote for
-- another slot, which was never given back, is no part of the lease.
function calls.renew(ticket, ttl, slot)
  local record = load(ticket)
  if record.slot ~= slot then return {'no'} end
  keep(ticket, ttl)
  return {'yes', record.fence, record.owner, record.names}
end

function calls.holds(ticket)
  return {load(ticket).fence and 'yes' or 'no'}
end

-- Ends a ticket, and says whether it was holding. The news, unless it is empty,
-- goes to the ticket's driver. For `mark` ms, claims that were on their way are
-- turned back.
function calls.finish(ticket, news, mark)
  local record = load(ticket)
  remove(record)
  if news ~= '' then tell(ticket, news) end
  if not record.fence or news == 'revoked' then redis.call('SET', ended_key(ticket), '', 'PX', mark) end
  return {record.fence and 'yes' or 'no'}
end

-- Returns ticket, fence (0 for a waiter), owner and names for each ticket that has
-- a name with this prefix.
function calls.list(prefix)
  local reply = {'yes'}
  for _, ticket in ipairs(redis.call('ZRANGE', DEADLINES, 0, -1)) do
    local record = load(ticket)
    if ('\n' .. record.names):find('\n' .. prefix, 1, true) then
      for _, field in ipairs({ticket, record.fence or '0', record.owner, record.names}) do
        reply[#reply + 1] = field
      end
    end
  end
  return reply
end

local reply = calls[ARGV[1]](unpack(ARGV, 2))
table.insert(reply, 1, tostring(next_deadline or 0))
return reply
