-- The least that a token bucket asks of Redis: one call for each decision, with no counter.

local time = redis.call('TIME')
local now, tokens = time[1] * 1e6 + time[2], 1e9
local stored = redis.call('GET', KEYS[1])
if stored then
  local left, at = struct.unpack('<dd', stored)
  tokens = math.min(tokens, left + (now - at) * 0.28)
end
redis.call('SETEX', KEYS[1], 3600, struct.pack('<dd', tokens - 1, now))
return tokens >= 1 and 1 or 0
