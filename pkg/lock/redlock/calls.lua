-- The calls that a driver makes; this follows lines.lua and repair.lua. ARGV is a
-- call's name and its arguments. The reply is strings: the ms until the next deadline
-- (0 for none), "yes" or "no", and the call's results. Any call may be repeated.

sweep()
if next_deadline then restore_lines() end

local calls = {}

-- It writes, so that a node that is full or read-only fails it.
function calls.ping()
  redis.call('SET', FLOOR, '0', 'NX')
  return {'yes'}
end

-- A lease that is handed over has lost the time for which it waited, so a bid is brief. After a
-- longer wait, one more round trip makes little difference.
local function bid_time(ttl) return math.min(math.floor(ttl / 50), 100) end

-- Returns the fence that was proposed by the claim that a ticket has this node's vote for.
local function claimed(record) return tonumber(record.fence and (record.bid or record.fence) or 0) end

local function owner_of(ticket) return redis.call('HGET', ticket_key(ticket), 'owner') or UNKNOWN_OWNER end

-- Asks for the node's vote. The manner says whom the ticket lets go first:
--   queue    holders and older waiters; if refused, it stands in line
--   try      holders and all waiters
--   granted  holders only, for a majority has voted for it already
-- Yes comes with the floor, the slots that others have, and `alone` if the ticket has
-- found all of its lines empty. No comes with a reason:
--   ended    the ticket has been ended, or has made a later claim
--   size     the semaphore has another size, which follows
--   blocked  the owner in the way and the blocked names follow, and a text that is
--            the same on all nodes that have the same tickets in the way
--   slot     there is room, but not in this slot; its owner and the name follow,
--            and the slots that others have
function calls.claim(ticket, manner, ttl, fence, slot, owner, list)
  if redis.call('EXISTS', ended_key(ticket)) == 1 then return {'no', 'ended'} end
  local record = load_checked(ticket)
  -- A lease has the fence that its majority stored, whatever this node has handed over or may yet.
  local overruled = manner == 'granted' and record.bid
  if overruled then redis.call('HDEL', ticket_key(ticket), 'bid') end
  local latest = overruled or tonumber(fence) > claimed(record)
  if not latest and slot ~= record.slot then return {'no', 'ended'} end

  local names, lines = read_lines(list)
  local own, permits, counted = kind(ticket)
  local taken, holders, size = '', {}, nil
  if counted and lines[1] then taken, holders, size = semaphore(lines[1], ticket) end
  local resized = size and size ~= permits
  local place = (record.fence or manner == 'granted') and WAITING or manner == 'try' and 'X' or IN_LINE .. ticket
  local blocked, blockers = obstacles(names, lines, ticket, place)
  local refused = resized or blocked or holders[slot]
  if refused and mend(names, lines) then return calls.claim(ticket, manner, ttl, fence, slot, owner, list) end

  if resized then return {'no', 'size', tostring(size)} end
  if refused then
    if manner == 'queue' then
      if not record.entry then
        redis.call('HSET', ticket_key(ticket), 'names', list, 'owner', owner, 'ttl', ttl)
        move(names, lines, ticket, place)
      end
      keep(ticket, ttl)
      if own == 'sole' and #names == 1 and not record.fence then
        redis.call('HSET', ticket_key(ticket), 'bid', fence, 'bid_ends', now + bid_time(ttl))
      end
    end
    if not record.entry then contend(blockers) end
    if not blocked then return {'no', 'slot', owner_of(holders[slot]), list, taken} end
    local cause = counted and blocked.first .. taken:gsub('%d+', holders) or blocked.first
    return {'no', 'blocked', owner_of(blocked.first), table.concat(blocked, '\n'), cause}
  end

  local alone = true
  for line in pairs(blockers) do alone = alone and not line end
  if latest then
    redis.call('HSET', ticket_key(ticket), 'names', list, 'owner', owner, 'ttl', ttl, 'fence', fence, 'slot', slot, unpack(alone and {'alone', ''} or {}))
    if record.bid then redis.call('HDEL', ticket_key(ticket), 'bid') end
  end
  if slot ~= record.slot then move(names, lines, ticket, HOLDING .. slot .. ticket) end
  keep(ticket, ttl)
  announce(list, names)
  return {'yes', redis.call('GET', FLOOR) or '0', taken, alone and 'alone' or ''}
end

-- Gives back a vote that made no majority. The fence tells it from the vote for a
-- later claim, which may have made one. So may a vote that was handed over for this claim.
function calls.yield(ticket, manner, fence)
  local record = load(ticket)
  if not record.fence or claimed(record) > tonumber(fence) or record.bid == fence then return {'no'} end
  if manner == 'queue' then
    redis.call('HDEL', ticket_key(ticket), 'fence', 'slot', 'bid')
    step_back(record, IN_LINE .. ticket)
  else
    remove(record)
  end
  return {'yes'}
end

-- Yes comes with what a claim needs to put the lease on another node. A vote for
-- another slot, which was never given back, is no part of the lease.
function calls.renew(ticket, ttl, slot)
  local record = load_checked(ticket)
  if record.slot ~= slot then return {'no'} end
  keep(ticket, ttl)
  return {'yes', record.fence, record.owner, record.names}
end

-- Yes comes with what a renewal's does.
function calls.holds(ticket)
  local record = load(ticket)
  return record.fence and {'yes', record.fence, record.owner, record.names} or {'no'}
end

-- Ends a ticket, and says whether it was holding. The news, unless it is empty,
-- goes to the ticket's driver. For `mark` ms, claims that were on their way are
-- turned back, even for a holder: an offer of its lease could otherwise bring it back.
-- A name of the ticket, if given, is freed even if its record is lost.
function calls.finish(ticket, news, mark, name)
  local record = load(ticket)
  record.names = record.names or name
  remove(record)
  if news ~= '' then tell(ticket, news) end
  redis.call('SET', ended_key(ticket), '', 'PX', mark)
  return {record.fence and 'yes' or 'no'}
end

-- One step through the names in use. Returns the next cursor, which is 0 at the end,
-- and about `count` names.
function calls.scan(count, cursor)
  local next_cursor, page = unpack(redis.call('HSCAN', LINES, cursor, 'COUNT', count))
  local reply = {'yes', next_cursor}
  for i = 1, #page, 2 do reply[#reply + 1] = page[i] end
  return reply
end

-- Adds a ticket, its fence (0 if it has none) and its owner to a reply, unless it has ended.
local function describe(reply, ticket)
  local owner, fence = unpack(redis.call('HMGET', ticket_key(ticket), 'owner', 'fence'))
  if owner or has_deadline(ticket) then
    local n = #reply
    reply[n + 1], reply[n + 2], reply[n + 3] = ticket, fence or '0', owner or UNKNOWN_OWNER
  end
end

function calls.describe(list)
  local reply = {'yes'}
  for ticket in list:gmatch('[^\n]+') do describe(reply, ticket) end
  return reply
end

-- Returns each name's line, and then describes up to `count` of their tickets.
function calls.lines(list, count)
  local names, lines = read_lines(list)
  if mend(names, lines) then return calls.lines(list, count) end
  local reply, seen, left = {'yes'}, {}, tonumber(count)
  for i = 1, #names do reply[i + 1] = lines[i] or '' end
  for i = 1, #names do
    local line = lines[i] or ''
    for at = 1, math.min(#line, left * ENTRY), ENTRY do
      local _, ticket = entry_at(line, at)
      if not seen[ticket] then describe(reply, ticket) end
      seen[ticket], left = true, left - 1
    end
  end
  return reply
end

-- Is `lines` for one name, whose next change is to be announced if it comes within `ms`.
function calls.watch(name, count, ms)
  local stale = redis.call('ZRANGE', WATCHED, '-inf', now, 'BYSCORE', 'LIMIT', '0', '100')
  if #stale > 0 then redis.call('ZREM', WATCHED, unpack(stale)) end
  redis.call('ZADD', WATCHED, now + ms, name)
  return calls.lines(name, count)
end

local function run_key(name) return namespace .. ':run:' .. name end

-- Yes comes with how many ms ago the run began, for how many it is kept, and its owner.
function calls.last_run(name)
  local began, kept, owner = (redis.call('GET', run_key(name)) or ''):match('^(%d+) (%d+) (.*)$')
  return began and {'yes', tostring(now - began), kept, owner} or {'no'}
end

function calls.begin_run(name, kept, owner)
  redis.call('SET', run_key(name), table.concat({now, kept, owner}, ' '), 'PX', kept)
  return {'yes'}
end

local reply = calls[ARGV[1]](unpack(ARGV, 2))
table.insert(reply, 1, tostring(next_deadline or 0))
return reply
