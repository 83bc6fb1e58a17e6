-- Writes each key in ARGV, though it declares none.

for _, key in ipairs(ARGV) do
  redis.call('SETEX', key, 60, 1)
end
