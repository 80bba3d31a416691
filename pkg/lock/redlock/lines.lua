-- What a node stores for one namespace, and the steps that change it.
--
--   NS:lines        hash        name -> its line
--   NS:deadlines    sorted set  ticket -> when it expires, in ms
--   NS:ticket:T     hash        names, owner, ttl, a fence and slot while it holds, and
--                               `alone` until it is told of a rival; a waiter may have a `bid`,
--                               for which it can be handed the vote until `bid_ends`, in ms
--   NS:ended:T      string      briefly, for a ticket that must not come back
--   NS:floor        string      the highest fence of any lease that has ended
--   NS:watched      sorted set  name -> until when, in ms, to announce its next change
--   NS:run:NAME     string      when its last run began, for how long to keep that, and its owner
--
-- A line is a sorted run of entries, each a state, a slot and a ticket. The slot is
-- 000 for all but a semaphore's holders. Lines share one hash so that any number of
-- names costs the same few commands. An entry is longer than 64 bytes, which keeps
-- Redis from packing that hash into a list to be searched once for each name.
--
-- Any of these keys may have been deleted or evicted: see repair.lua.
--
-- Fences stay strings, because Lua prints only 14 digits of a number.

local namespace = KEYS[1]
local LINES, DEADLINES, FLOOR = namespace .. ':lines', namespace .. ':deadlines', namespace .. ':floor'
local WATCHED = namespace .. ':watched'
local HOLDING, WAITING = 'H', 'W' -- a holder sorts first
local IN_LINE = WAITING .. '000' -- a waiter's state and slot
local ENTRY = 76 -- bytes

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function ticket_key(ticket) return namespace .. ':ticket:' .. ticket end
local function ended_key(ticket) return namespace .. ':ended:' .. ticket end

-- Returns a ticket's kind, how many of that kind can hold a name at once, and whether
-- it is a semaphore's. Kinds never mix.
local function kind(ticket)
  local name = ticket:sub(33, 36)
  if name == 'sole' then return name, 1, false end
  if name == 'read' then return name, math.huge, false end
  return name, tonumber(name), true
end

-- Returns the entry that begins at a byte of a line, its ticket and its state.
local function entry_at(line, at)
  local entry = line:sub(at, at + ENTRY - 1)
  return entry, entry:sub(5), entry:sub(1, 1)
end

local next_deadline -- in how many ms, if there is one

local function keep(ticket, ttl)
  redis.call('ZADD', DEADLINES, now + ttl, ticket)
  next_deadline = math.min(next_deadline or math.huge, ttl + 1)
end

local function tell(ticket, news, detail)
  local inbox = ticket:sub(17, 32)
  redis.call('PUBLISH', namespace .. ':inbox:' .. inbox, news .. ' ' .. ticket .. (detail or ''))
end

-- Tells every driver that the holders of a list of names have changed, if a watcher has
-- asked about one of them since the last time. Locks that nobody watches cost no message.
local function announce(list, names)
  if redis.call('EXISTS', WATCHED) == 1 and redis.call('ZREM', WATCHED, unpack(names)) > 0 then
    redis.call('PUBLISH', namespace .. ':inbox:all', 'changed ' .. list)
  end
end

-- Returns a ticket's record. Its entry is nil if the node does not have it.
local function load(ticket)
  local names, owner, fence, slot, bid = unpack(redis.call('HMGET', ticket_key(ticket), 'names', 'owner', 'fence', 'slot', 'bid'))
  local entry = names and (fence and HOLDING .. slot or IN_LINE) .. ticket or nil
  return {ticket = ticket, names = names, owner = owner, fence = fence, slot = slot, bid = bid, entry = entry}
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

-- Takes out every entry of a ticket, whatever its state and slot.
local function without(line, ticket)
  local _, last = line:find(ticket, 1, true)
  if not last then return line end
  return line:sub(1, last - ENTRY) .. without(line:sub(last + 1), ticket)
end

local function with(line, entry)
  if entry < line:sub(1, ENTRY) then return entry .. line end
  local at = #line -- a newcomer's place is near the end
  while at > 0 and entry < line:sub(at - ENTRY + 1, at) do at = at - ENTRY end
  return line:sub(1, at) .. entry .. line:sub(at + 1)
end

-- Makes `entry` a ticket's only entry in the names' lines, or takes the ticket out if
-- that is nil. Returns a table of each line as it was and as it is.
local function move(names, lines, ticket, entry)
  local edited = {} -- most of a ticket's lines are alike
  local set, sets, emptied = {}, 0, {}
  for i = 1, #names do
    local name, before = names[i], lines[i] or ''
    local line = edited[before]
    if not line then
      line = without(before, ticket)
      line = entry and with(line, entry) or line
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
-- first of another kind, or the head if those of its kind leave no room. Else false.
local function blocker(line, ticket, place)
  local own, room = kind(ticket)
  for at = 1, #line, ENTRY do
    local entry, other = entry_at(line, at)
    if entry >= place then break end
    if other ~= ticket then
      room = room - 1
      if kind(other) ~= own then return entry end
      if room == 0 then return line:sub(1, ENTRY) end
    end
  end
  return false
end

-- Returns the names whose lines block a ticket, and who blocks the first of them.
-- Names blocked by a holder hide those blocked by a waiter. It also returns the entry
-- that blocks each line.
local function obstacles(names, lines, ticket, place)
  local found, blockers = {}, {[false] = false} -- by line; HMGET gives false for none
  for i = 1, #names do
    local line = lines[i]
    if blockers[line] == nil then blockers[line] = blocker(line, ticket, place) end
    local entry = blockers[line]
    if entry then
      local state = entry:sub(1, 1)
      found[state] = found[state] or {first = entry:sub(5)}
      table.insert(found[state], names[i])
    end
  end
  return found[HOLDING] or found[WAITING], blockers
end

-- Tells those of the blockers that have had no rival until now. Where a lock is always
-- in demand there are none, so this costs it no message.
local function contend(blockers)
  for _, entry in pairs(blockers) do
    if entry and redis.call('HDEL', ticket_key(entry:sub(5)), 'alone') == 1 then tell(entry:sub(5), 'contended') end
  end
end

-- Describes the semaphore in a line, which has one size only. Returns the slots held
-- by others than `ticket`, each after a space, their holders by slot, and the size.
local function semaphore(line, ticket)
  local slots, holders, size = {''}, {}, nil
  for at = 1, #line, ENTRY do
    local entry, other, state = entry_at(line, at)
    local _, room, counted = kind(other)
    size = counted and room or size
    if state == HOLDING and other ~= ticket then
      local slot = entry:sub(2, 4)
      slots[#slots + 1], holders[slot] = slot, other
    elseif state == WAITING and size then
      break
    end
  end
  return table.concat(slots, ' '), holders, size
end

-- Votes, unasked, for the waiter at the head of a name's line. Its bid is the fence of the claim
-- that was last refused, and it counts the vote as a late answer to that claim. So its deadline stays.
local function hand_over(name, line, ticket, bid)
  local fence = string.format('%.0f', math.max(tonumber(bid), tonumber(redis.call('GET', FLOOR) or 0) + 1))
  redis.call('HSET', ticket_key(ticket), 'fence', fence, 'slot', '000')
  move({name}, {line}, ticket, HOLDING .. '000' .. ticket)
  announce(name, {name})
  tell(ticket, 'vote', ' ' .. bid .. ' ' .. fence)
end

-- Wakes the waiters that have room at the front of a line, unless another of their
-- lines blocks them. It passes over the tickets in `seen`, and adds to them.
local function wake(line, seen)
  local front, room, counted = kind(line:sub(5, ENTRY))
  local taken = counted and semaphore(line)
  for at = 1, math.min(#line, room * ENTRY), ENTRY do
    local entry, ticket, state = entry_at(line, at)
    if at > 1 and kind(ticket) ~= front then return end
    if state == WAITING and not seen[ticket] then
      seen[ticket] = true
      local list, bid, bid_ends = unpack(redis.call('HMGET', ticket_key(ticket), 'names', 'bid', 'bid_ends'))
      if bid and now <= tonumber(bid_ends) then return hand_over(list, line, ticket, bid) end
      local blocked
      if list and list:find('\n', 1, true) then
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
  local _, _, counted = kind(record.ticket)
  local seen = {[record.ticket] = not counted}
  for _, line in pairs(move(names, lines, record.ticket, entry)) do
    if line ~= '' then wake(line, seen) end
  end
  if record.fence then announce(record.names, names) end
end

local function remove(record)
  -- Deleting comes first: Redis lets a script that has begun so run on when
  -- memory is full.
  redis.call('DEL', ticket_key(record.ticket))
  redis.call('ZREM', DEADLINES, record.ticket)
  if record.fence and tonumber(record.fence) > tonumber(redis.call('GET', FLOOR) or 0) then
    redis.call('SET', FLOOR, record.fence)
  end
  if record.names then step_back(record, nil) end
end

-- Removes every expired ticket, so that all else may take a ticket to be alive.
local function sweep()
  while true do
    local ticket, deadline = unpack(redis.call('ZRANGE', DEADLINES, '0', '0', 'WITHSCORES'))
    if not ticket then return end
    if tonumber(deadline) >= now then
      next_deadline = deadline - now + 1
      return
    end
    remove(load(ticket))
  end
end
