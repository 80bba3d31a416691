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
  local _, permits, counted = kind(ticket)
  local taken, holders, size = '', {}, nil
  if counted and lines[1] then taken, holders, size = semaphore(lines[1], ticket) end
  if size and size ~= permits then return {'no', 'size', tostring(size)} end

  local place = (record.fence or manner == 'granted') and WAITING or manner == 'try' and 'X' or IN_LINE .. ticket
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
    local cause = counted and blocked.first .. taken:gsub('%d+', holders) or blocked.first
    return {'no', 'blocked', other, table.concat(blocked, '\n'), cause}
  end

  if latest then
    redis.call('HSET', ticket_key(ticket), 'names', list, 'owner', owner, 'fence', fence, 'slot', slot)
  end
  if slot ~= record.slot then move(names, lines, record.entry, HOLDING .. slot .. ticket) end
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
    step_back(record, IN_LINE .. ticket)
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
-- a name with this prefix. Redis matches the names, so that a narrow prefix is cheap.
function calls.list(prefix)
  local pattern = prefix:gsub('[%*%?%[\\]', '\\%0') .. '*'
  local reply, seen, cursor = {'yes'}, {}, '0'
  repeat
    local page = redis.call('HSCAN', LINES, cursor, 'MATCH', pattern, 'COUNT', 1000)
    cursor = page[1]
    for i = 2, #page[2], 2 do
      local line = page[2][i]
      for at = 1, #line, ENTRY do
        local _, ticket = entry_at(line, at)
        if not seen[ticket] then
          seen[ticket] = true
          local record, n = load(ticket), #reply
          reply[n + 1], reply[n + 2], reply[n + 3], reply[n + 4] = ticket, record.fence or '0', record.owner, record.names
        end
      end
    end
  until cursor == '0'
  return reply
end

local reply = calls[ARGV[1]](unpack(ARGV, 2))
table.insert(reply, 1, tostring(next_deadline or 0))
return reply
