-- What a node stores for one namespace, and the steps that change it.
--
--   NS:lines        hash        name -> its line
--   NS:deadlines    sorted set  ticket -> when it expires, in ms
--   NS:ticket:T     hash        names, owner, and a fence and slot while it holds
--   NS:ended:T      string      briefly, for a ticket that must not come back
--   NS:floor        string      the highest fence of any lease that has ended
--
-- A line is a sorted run of entries, each a state, a slot and a ticket. The slot is
-- 000 for all but a semaphore's holders. Lines share one hash so that any number of
-- names costs the same few commands. An entry is longer than 64 bytes, which keeps
-- Redis from packing that hash into a list to be searched once for each name.
--
-- Fences stay strings, because Lua prints only 14 digits of a number.

local namespace = KEYS[1]
local LINES, DEADLINES, FLOOR = namespace .. ':lines', namespace .. ':deadlines', namespace .. ':floor'
local HOLDING, WAITING = 'H', 'W' -- a holder sorts first
local ENTRY = 76 -- bytes

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function ticket_key(ticket) return namespace .. ':ticket:' .. ticket end
local function ended_key(ticket) return namespace .. ':ended:' .. ticket end
local function inbox(ticket) return ticket:sub(17, 32) end

local function kind(ticket) return ticket:sub(33, 36) end
local function permits(ticket) return tonumber(kind(ticket)) end -- nil unless it is a semaphore's

-- How many tickets of this one's kind can hold a name at once. Kinds never mix.
local function room(ticket)
  return kind(ticket) == 'read' and math.huge or permits(ticket) or 1
end

local function holding(ticket, slot) return HOLDING .. slot .. ticket end
local function waiting(ticket) return WAITING .. '000' .. ticket end
local function entry_at(line, at) return line:sub(at, at + ENTRY - 1) end
local function state_of(entry) return entry:sub(1, 1) end
local function ticket_of(entry) return entry:sub(5) end

local function tell(ticket, news, detail)
  redis.call('PUBLISH', namespace .. ':inbox:' .. inbox(ticket), news .. ' ' .. ticket .. (detail or ''))
end

-- Returns a ticket's record. Its entry is nil if the node does not have it.
local function load(ticket)
  local names, owner, fence, slot = unpack(redis.call('HMGET', ticket_key(ticket), 'names', 'owner', 'fence', 'slot'))
  local entry = names and (fence and holding(ticket, slot) or waiting(ticket)) or nil
  return {ticket = ticket, names = names, owner = owner, fence = fence, slot = slot, entry = entry}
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
-- Returns a table of each line as it was and as it is.
local function move(names, lines, old, new)
  local edited = {} -- most of a ticket's lines are alike
  local set, sets, emptied = {}, 0, {}
  for i = 1, #names do
    local name, before = names[i], lines[i] or ''
    local line = edited[before]
    if not line then
      line = old and without(before, old) or before
      line = new and with(line, new) or line
      edited[before] = line
    end
    if line == '' then
      emptied[#emptied + 1] = name
    else
      set[sets + 1], set[sets + 2], sets = name, line, sets + 2
    end
  end
  if sets > 0 then redis.call('HSET', LINES, unpack(set)) end
  if #emptied > 0 then redis.call('HDEL', LINES, unpack(emptied)) end
  return edited
end

-- Returns the entry that keeps a ticket from holding, of those ahead of `place`: the
-- first of another kind, or the head of the line if those of its kind leave no room.
local function blocker(line, ticket, place)
  local left = room(ticket)
  for at = 1, #line, ENTRY do
    local entry = entry_at(line, at)
    if entry >= place then return nil end
    local other = ticket_of(entry)
    if other ~= ticket then
      if kind(other) ~= kind(ticket) then return entry end
      left = left - 1
      if left == 0 then return entry_at(line, 1) end
    end
  end
end

-- Returns the names whose lines block a ticket, and who blocks the first of them.
-- Names blocked by a holder hide those blocked by a waiter.
local function obstacles(names, lines, ticket, place)
  local found, blockers = {}, {[false] = false} -- HMGET gives false for no line
  for i = 1, #names do
    local line = lines[i]
    if blockers[line] == nil then blockers[line] = blocker(line, ticket, place) or false end
    local entry = blockers[line]
    if entry then
      local state = state_of(entry)
      found[state] = found[state] or {first = ticket_of(entry)}
      table.insert(found[state], names[i])
    end
  end
  return found[HOLDING] or found[WAITING]
end

-- Returns the size of the semaphore that is in a line, or nil. There is only one.
local function size(line)
  for at = 1, #line, ENTRY do
    local n = permits(ticket_of(entry_at(line, at)))
    if n then return n end
  end
end

-- Returns the slots that others hold, each after a space, and a table of their holders.
local function taken_slots(line, ticket)
  local slots, holders = {''}, {}
  for at = 1, #line, ENTRY do
    local entry = entry_at(line, at)
    if state_of(entry) ~= HOLDING then break end
    local slot, other = entry:sub(2, 4), ticket_of(entry)
    if other ~= ticket then slots[#slots + 1], holders[slot] = slot, other end
  end
  return table.concat(slots, ' '), holders
end

-- Wakes the waiters that have room at the front of a line, unless another of their
-- lines blocks them. It passes over the tickets in `seen`, and adds to them.
local function wake(line, seen)
  local head = ticket_of(entry_at(line, 1))
  local taken = permits(head) and taken_slots(line)
  for at = 1, math.min(#line, room(head) * ENTRY), ENTRY do
    local entry = entry_at(line, at)
    local ticket = ticket_of(entry)
    if kind(ticket) ~= kind(head) then return end
    if state_of(entry) == WAITING and not seen[ticket] then
      seen[ticket] = true
      local list, blocked = load(ticket).names, nil
      if list:find('\n', 1, true) then
        local names, lines = read_lines(list)
        blocked = obstacles(names, lines, ticket, entry)
      end
      if not blocked then tell(ticket, 'wake', taken) end
    end
  end
end

-- Moves a ticket back to `entry`, or out if that is nil, and wakes those who can
-- then hold. A semaphore's ticket is among them, for it heard of no slot that came
-- free while it had this vote.
local function step_back(record, entry)
  local names, lines = read_lines(record.names)
  local seen = {[record.ticket] = not permits(record.ticket)}
  for _, line in pairs(move(names, lines, record.entry, entry)) do
    if line ~= '' then wake(line, seen) end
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
