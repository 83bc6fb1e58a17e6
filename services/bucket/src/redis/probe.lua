-- Runs the command in ARGV as a script does, after using the library that Snug's scripts need.

struct.pack('<d', 0)
return redis.call(unpack(ARGV))
