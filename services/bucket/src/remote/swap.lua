-- Replaces a record, unless someone else has since it was read.
--
-- ARGV  the version that was read, or nothing for no record; seconds to keep it; the new record, with its version first

local stored = redis.call('GET', KEYS[1])
if (stored and stored:sub(1, 8) or '') ~= ARGV[1] then
  return 0
end
redis.call('SETEX', KEYS[1], ARGV[2], ARGV[3])
return 1
