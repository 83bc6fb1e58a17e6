-- Writes each key in ARGV that it may, though it declares none.

for _, key in ipairs(ARGV) do
  redis.pcall('SETEX', key, 60, 1)
end
