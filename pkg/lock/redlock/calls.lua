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
-- Yes comes with the floor. No comes with the ticket in the way, its owner and the
-- blocked names, or with nothing if this ticket has been ended.
function calls.claim(ticket, manner, ttl, fence, owner, list)
  if redis.call('EXISTS', ended_key(ticket)) == 1 then return {'no'} end
  local record = load(ticket)
  local names, lines = read_lines(list)
  local place = ({queue = WAITING .. ticket, try = 'X', granted = WAITING})[manner]

  local blocked = obstacles(names, lines, ticket, place)
  if blocked then
    if manner == 'queue' then
      if not record.entry then
        redis.call('HSET', ticket_key(ticket), 'names', list, 'owner', owner)
        move(names, lines, nil, place)
      end
      keep(ticket, ttl)
    end
    local other = redis.call('HGET', ticket_key(blocked.first), 'owner')
    return {'no', blocked.first, other, table.concat(blocked, '\n')}
  end

  if tonumber(fence) > tonumber(record.fence or 0) then
    redis.call('HSET', ticket_key(ticket), 'names', list, 'owner', owner, 'fence', fence)
  end
  if not record.fence then move(names, lines, record.entry, HOLDING .. ticket) end
  keep(ticket, ttl)
  return {'yes', redis.call('GET', FLOOR) or '0'}
end

-- Gives back a vote that made no majority. The fence tells it from the vote for a
-- later claim, which may have made one.
function calls.yield(ticket, manner, fence)
  local record = load(ticket)
  if not record.fence or tonumber(record.fence) > tonumber(fence) then return {'no'} end
  if manner == 'queue' then
    redis.call('HDEL', ticket_key(ticket), 'fence')
    step_back(record, WAITING .. ticket)
  else
    remove(record)
  end
  return {'yes'}
end

-- Yes comes with what a claim needs to put the lease on another node.
function calls.renew(ticket, ttl)
  local record = load(ticket)
  if not record.fence then return {'no'} end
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
