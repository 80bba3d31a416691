-- What a node stores for one namespace, and the steps that change it.
--
--   NS:lines        hash        name -> its line
--   NS:deadlines    sorted set  ticket -> when it expires, in ms
--   NS:ticket:T     hash        names, owner, and a fence while it holds
--   NS:ended:T      string      briefly, for a ticket that must not come back
--   NS:floor        string      the highest fence of any lease that has ended
--
-- A line is a sorted run of entries, each a state and a ticket. Lines share one
-- hash so that any number of names costs the same few commands. An entry is longer
-- than 64 bytes, which keeps Redis from packing that hash into a list to be
-- searched once for each name.
--
-- Fences stay strings, because Lua prints only 14 digits of a number.

local namespace = KEYS[1]
local LINES, DEADLINES, FLOOR = namespace .. ':lines', namespace .. ':deadlines', namespace .. ':floor'
local HOLDING, WAITING = 'H', 'W' -- a holder sorts first
local ENTRY = 73 -- bytes

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function ticket_key(ticket) return namespace .. ':ticket:' .. ticket end
local function ended_key(ticket) return namespace .. ':ended:' .. ticket end
local function inbox(ticket) return ticket:sub(17, 32) end

local function tell(ticket, news)
  redis.call('PUBLISH', namespace .. ':inbox:' .. inbox(ticket), news .. ' ' .. ticket)
end

-- Returns a ticket's record. Its entry is nil if the node does not have it.
local function load(ticket)
  local names, owner, fence = unpack(redis.call('HMGET', ticket_key(ticket), 'names', 'owner', 'fence'))
  local entry = names and (fence and HOLDING or WAITING) .. ticket or nil
  return {ticket = ticket, names = names, owner = owner, fence = fence, entry = entry}
end

-- Returns the names in a list of one to a row, and their lines.
local function read_lines(list)
  local names, n = {}, 0
  for name in list:gmatch('[^\n]+') do
    n = n + 1
    names[n] = name
  end
  return names, redis.call('HMGET', LINES, unpack(names))
end

local function without(line, entry)
  local at = line:find(entry, 1, true)
  return line:sub(1, at - 1) .. line:sub(at + ENTRY)
end

local function with(line, entry)
  if entry < line:sub(1, ENTRY) then return entry .. line end
  local at = #line -- a newcomer's place is near the end
  while at > 0 and entry < line:sub(at - ENTRY + 1, at) do at = at - ENTRY end
  return line:sub(1, at) .. entry .. line:sub(at + 1)
end

-- Replaces the entry `old` with `new` in the names' lines; either may be nil.
-- Returns the entries that are then at the head of a line.
local function move(names, lines, old, new)
  local edited, heads = {}, {} -- most of a ticket's lines are alike
  local set, sets, emptied = {}, 0, {}
  for i = 1, #names do
    local name, before = names[i], lines[i] or ''
    local line = edited[before]
    if not line then
      line = old and without(before, old) or before
      line = new and with(line, new) or line
      edited[before], heads[line:sub(1, ENTRY)] = line, true
    end
    if line == '' then
      emptied[#emptied + 1] = name
    else
      set[sets + 1], set[sets + 2], sets = name, line, sets + 2
    end
  end
  if sets > 0 then redis.call('HSET', LINES, unpack(set)) end
  if #emptied > 0 then redis.call('HDEL', LINES, unpack(emptied)) end
  return heads
end

-- Returns the names whose lines have another ticket ahead of `place`, and the
-- head of the first such line. Names with a holder hide those with only waiters.
local function obstacles(names, lines, ticket, place)
  local found, clear = {}, {[false] = true} -- HMGET gives false for no line
  for i = 1, #names do
    local line = lines[i]
    if not clear[line] then
      local state, other = line:sub(1, 1), line:sub(2, ENTRY)
      if other ~= ticket and state .. other < place then
        found[state] = found[state] or {first = other}
        table.insert(found[state], names[i])
      else
        clear[line] = true
      end
    end
  end
  return found[HOLDING] or found[WAITING]
end

-- Moves a ticket back to `entry`, or out if that is nil, and wakes those who are
-- then first in all of their lines.
local function step_back(record, entry)
  local names, lines = read_lines(record.names)
  for head in pairs(move(names, lines, record.entry, entry)) do
    if head:sub(1, 1) == WAITING and head ~= entry then
      local waiter = load(head:sub(2))
      local wanted, theirs = read_lines(waiter.names)
      if not obstacles(wanted, theirs, waiter.ticket, head) then tell(waiter.ticket, 'wake') end
    end
  end
end

local function remove(record)
  -- Deleting comes first: Redis lets a script that has begun so run on when
  -- memory is full.
  redis.call('DEL', ticket_key(record.ticket))
  redis.call('ZREM', DEADLINES, record.ticket)
  if record.fence and tonumber(record.fence) > tonumber(redis.call('GET', FLOOR) or 0) then
    redis.call('SET', FLOOR, record.fence)
  end
  if record.entry then step_back(record, nil) end
end

-- Removes every expired ticket, so that all else may take a ticket to be alive.
-- Returns the ms until the next one expires, or nil.
local function sweep()
  while true do
    local ticket, deadline = unpack(redis.call('ZRANGE', DEADLINES, 0, 0, 'WITHSCORES'))
    if not ticket then return nil end
    if tonumber(deadline) >= now then return deadline - now + 1 end
    remove(load(ticket))
  end
end
