-- The start of the script: its formats, its keys' values, and the time. `call.rs` and `reply.rs` have the other side of
-- the formats.
--
-- KEYS     limits, memos and counter hashes, each once. Those of several slots cannot be declared, and start ARGV instead
-- ARGV     ends with the operations, packed, which name keys by position; and the time in microseconds, or else empty
--          for this server's own

local pack, unpack_at, max = struct.pack, struct.unpack, math.max

local LOOK, TAKE, TRY, GIVE, RENEW = 0, 1, 2, 3, 4
local BUCKETS, MARKER = 0, 2
local OF_RECORDS = 'records:'
local OPERATION = '<I2I2I2' -- steps, memo key or 0, conditions
local CONDITION, LENGTH = '<I2', '<I4' -- a key that must exist, or 0; after the last, the bytes of the operation's rest
local ONCE = '<BdI4' -- form, time to keep or deadline, bytes of the steps
local STEP = '<I2BdI4I2' -- claims, effect, charge id or time in which it is refundable, max wait, counters key or 0
local CLAIM = '<I2BI4I4I4I4I4I4dBc0' -- key, kind, need, amount, idle seconds, max, window, burst, since, calendar

local call, names, input, stored = redis.call, KEYS, ARGV[#ARGV - 1], {}
if KEYS[1] then
  stored = call('MGET', unpack(KEYS))
else
  -- A node refuses to read just the keys that it would refuse to write: those that have moved, or may have. So the call
  -- is whole, or it changes nothing and replies with nil. GET would refuse a hash.
  local try = redis.pcall
  names = ARGV
  for key = 1, #ARGV - 2 do
    local value = try('MGET', names[key])[1]
    if value == nil then
      return false
    end
    stored[key] = value
  end
end

local now = tonumber(ARGV[#ARGV])
if not now then
  local time = call('TIME')
  now = time[1] * 1e6 + time[2]
end

-- The reply is a list of records, each with a tag. An outcome starts with one of these, and its readings follow.
local APPLIED, REFUSED, REPLAYED = 'O' .. pack('<dB', now, 1), 'O' .. pack('<dB', now, 0), 'R'
-- In place of an outcome.
local OVER_SHARE = 'X'

