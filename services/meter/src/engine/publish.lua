-- Stores each copy of a balance for a second, unless a later one is there. A value starts with its version.

local stored = redis.call('MGET', unpack(KEYS))
for i, key in ipairs(KEYS) do
  if not stored[i] or #stored[i] < 8 or struct.unpack('<d', stored[i]) < struct.unpack('<d', ARGV[i]) then
    redis.call('SETEX', key, 1, ARGV[i])
  end
end
