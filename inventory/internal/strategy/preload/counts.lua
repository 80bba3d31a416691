-- Runs steps in order, and returns a verdict for each. KEYS has the counts of one
-- step after another. ARGV has a count's life in ms and then, for each step, its
-- verb, the number of its counts and an amount for each.
local unknown, taken, noneLeft = 0, 1, 2
local life = ARGV[1]
local verbs = {}

-- All or nothing. DECRBY keeps the expiry, so a busy count is loaded again too.
function verbs.take(amounts)
	local verdict = taken
	for key, amount in pairs(amounts) do
		local left = redis.call('GET', key)
		if not left then
			verdict = unknown
		elseif tonumber(left) < tonumber(amount) then
			return noneLeft
		end
	end
	if verdict == taken then
		for key, amount in pairs(amounts) do
			redis.call('DECRBY', key, amount)
		end
	end
	return verdict
end

function verbs.give(amounts)
	for key, amount in pairs(amounts) do
		if redis.call('EXISTS', key) == 1 then
			redis.call('INCRBY', key, amount)
		end
	end
end

-- Another replica's load may have come first, and been counted down since.
function verbs.load(amounts)
	for key, amount in pairs(amounts) do
		redis.call('SET', key, amount, 'NX', 'PX', life)
	end
end

function verbs.forget(amounts)
	for key in pairs(amounts) do
		redis.call('DEL', key)
	end
end

local verdicts, key, arg = {}, 0, 2
while arg <= #ARGV do
	local verb, n, amounts = ARGV[arg], tonumber(ARGV[arg + 1]), {}
	for i = 1, n do
		amounts[KEYS[key + i]] = ARGV[arg + 1 + i]
	end
	verdicts[#verdicts + 1] = verbs[verb](amounts) or unknown
	key, arg = key + n, arg + 2 + n
end
return verdicts
