-- What a node does about keys that were deleted or evicted; this follows lines.lua.
--
-- A ticket is in three places: its record, its deadline and its lines. With one of them
-- lost, its holder may still be at work, so the other two keep its names from passing
-- on early. With two lost, the node has forgotten the ticket.
--
--   lost        what happens
--   a record    the ticket keeps its place until its deadline; whoever it is in the
--               way of after that takes it out of the line
--   deadlines   a renewal sets the deadline again; failing that, whoever the ticket is
--               in the way of gives it one more TTL
--   lines       the next call builds them again from the records

local UNKNOWN_OWNER = '(unknown)'
local MAX_TTL = 3600000 -- stands in for the ttl that an earlier release does not record

local function has_deadline(ticket) return redis.call('ZSCORE', DEADLINES, ticket) end

local function restore_lines()
  if redis.call('EXISTS', LINES) == 1 then return end
  for _, ticket in ipairs(redis.call('ZRANGE', DEADLINES, '0', '-1')) do
    local record = load(ticket)
    if record.entry then
      local names, lines = read_lines(record.names)
      move(names, lines, ticket, record.entry)
    else
      remove(record)
    end
  end
end

-- Is load, but first ends a ticket that is missing from a line, where another may have
-- taken its place. An earlier release starts new lines without restoring the lost ones.
local function load_checked(ticket)
  local record = load(ticket)
  if not record.entry then return record end
  local names, lines = read_lines(record.names)
  for i = 1, #names do
    if not (lines[i] and lines[i]:find(record.entry, 1, true)) then
      remove(record)
      return load(ticket)
    end
  end
  return record
end

-- Reports whether all who can be in another's way have a deadline: those who have room
-- at the front of the line, and the first of another kind.
local function front_is_sound(line)
  local front, room = kind(line:sub(5, ENTRY))
  for at = 1, math.min(#line, room * ENTRY), ENTRY do
    local _, ticket = entry_at(line, at)
    if not has_deadline(ticket) then return false end
    if kind(ticket) ~= front then break end
  end
  return true
end

-- Returns a line without the forgotten tickets, and sees that the rest have a deadline.
local function mended(line)
  local kept = {}
  for at = 1, #line, ENTRY do
    local entry, ticket = entry_at(line, at)
    if has_deadline(ticket) then
      kept[#kept + 1] = entry
    elseif load(ticket).entry then
      keep(ticket, redis.call('HGET', ticket_key(ticket), 'ttl') or MAX_TTL)
      kept[#kept + 1] = entry
    end
  end
  return table.concat(kept)
end

-- Mends those of the names' lines that need it, and reports whether any did.
local function mend(names, lines)
  local sound, any = {[false] = true}, false -- by line; HMGET gives false for none
  for i = 1, #names do
    local line = lines[i]
    sound[line] = sound[line] or front_is_sound(line)
    if not sound[line] then
      any, line = true, mended(line)
      if line == '' then
        redis.call('HDEL', LINES, names[i])
      else
        redis.call('HSET', LINES, names[i], line)
        wake(line, {})
      end
    end
  end
  return any
end
