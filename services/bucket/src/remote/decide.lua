-- Decides a list of operations, each all or nothing. However many of them touch a bucket, it is read and written once.
-- `wire.rs` has the other side of the formats, and `local/shard.rs` takes the same steps in Rust.
--
-- KEYS     buckets, memos and counter hashes, each once
-- ARGV[1]  the operations, packed; they name keys by position
-- ARGV[2]  the time in microseconds, or nothing for this server's own

local pack, unpack_at = struct.pack, struct.unpack
local min, max = math.min, math.max

local OPERATION = '<I2I2' -- steps, memo key or 0
local ONCE = '<c8dd' -- nonce, deadline or 0, time to keep
local STEP = '<I2I2BI4I4I4I4dI4' -- key, counters key or 0, effect, amount, need, capacity, window, since, idle seconds
local BUCKET = '<ddddI4I4' -- tokens, at, stamp, since, capacity, window
local LOOK, TAKE, TRY, GIVE, FILL = 0, 1, 2, 3, 4
local RAN, REPLAYED, TOO_LATE = '\0', '\1', '\2'

local now = tonumber(ARGV[2])
if not now then
  local time = redis.call('TIME')
  now = time[1] * 1e6 + time[2]
end

-- An outcome is its time and whether it was applied, and then for each step the bucket and the need that it lacked.
local APPLIED, REFUSED, NO_LACK = pack('<dB', now, 1), pack('<dB', now, 0), pack('<I4', 0)

local stored = redis.call('MGET', unpack(KEYS))
local buckets, counters, memos = {}, {}, {}

local function refill(tokens, elapsed, capacity, window)
  return min(capacity, tokens + elapsed * capacity / (window * 1e6))
end

-- The bucket as of now, under the later of its own limits and the caller's. `idle` marks it as one to write.
local function read(key, capacity, window, since, idle)
  local b = buckets[key]
  if not b then
    if not stored[key] then
      return { tokens = capacity, at = now, stamp = 0, since = since, capacity = capacity, window = window, idle = false, packed = false }
    end
    local tokens, at, stamp, old_since, old_capacity, old_window = unpack_at(BUCKET, stored[key])
    b = { tokens = tokens, at = at, stamp = stamp, since = old_since, capacity = old_capacity, window = old_window, idle = false, packed = false }
  end
  local till = max(now, b.at)
  if since >= b.since then
    if capacity ~= b.capacity or window ~= b.window then
      local change = min(max(since, b.at), till)
      b.tokens = refill(b.tokens, change - b.at, b.capacity, b.window)
      b.at, b.capacity, b.window, b.idle = change, capacity, window, idle
    elseif since > b.since then
      b.idle = idle
    end
    b.since = since
  end
  b.tokens, b.at = refill(b.tokens, till - b.at, b.capacity, b.window), till
  if b.idle then
    buckets[key] = b
  end
  return b
end

local function count(key, name)
  local counts = counters[key]
  if not counts then
    counts = {}
    counters[key] = counts
  end
  counts[name] = (counts[name] or 0) + 1
end

local input, reply, replies = ARGV[1], {}, 0
-- Shared by all operations, since making tables is most of what a script costs.
local keys, counted, effects, amounts, lacks, idles, levels = {}, {}, {}, {}, {}, {}, {}

-- Runs the steps that start at `position`, and adds their outcome to the reply.
local function decide(steps, position)
  local applied = true
  for i = 1, steps do
    local need, capacity, window, since
    keys[i], counted[i], effects[i], amounts[i], need, capacity, window, since, idles[i], position =
      unpack_at(STEP, input, position)
    levels[i] = read(keys[i], capacity, window, since, idles[i])
    lacks[i] = levels[i].tokens < need and pack('<I4', need)
    applied = applied and (not lacks[i] or effects[i] == TRY)
  end

  replies = replies + 1
  reply[replies] = applied and APPLIED or REFUSED
  for i = 1, steps do
    local b, effect, counter = buckets[keys[i]] or levels[i], effects[i], nil
    if applied and effect ~= LOOK then
      buckets[keys[i]], b.idle = b, idles[i]
      if effect == GIVE then
        b.tokens, counter = min(b.capacity, b.tokens + amounts[i]), 'refunded'
      elseif effect == FILL then
        b.tokens = b.capacity
      elseif not lacks[i] then
        b.tokens, b.stamp, counter = b.tokens - amounts[i], max(now, b.stamp + 1), 'allowed'
      else
        b.stamp, counter = max(now, b.stamp + 1), 'denied'
      end
    elseif effect == TAKE or effect == TRY then
      counter = 'denied'
    end
    if counter and counted[i] > 0 then
      count(counted[i], counter)
    end
    b.packed = pack(BUCKET, b.tokens, b.at, b.stamp, b.since, b.capacity, b.window)
    reply[replies + 1], reply[replies + 2], replies = b.packed, lacks[i] or NO_LACK, replies + 2
  end
end

local position, step_size = 1, struct.size(STEP)
while position <= #input do
  local steps, memo, nonce, deadline, keep
  steps, memo, position = unpack_at(OPERATION, input, position)
  replies = replies + 1
  reply[replies] = RAN
  if memo == 0 then
    decide(steps, position)
  else
    nonce, deadline, keep, position = unpack_at(ONCE, input, position)
    if deadline > 0 and now > deadline then
      reply[replies] = TOO_LATE .. REFUSED
    elseif stored[memo] then
      reply[replies] = (stored[memo]:sub(1, 8) == nonce and RAN or REPLAYED) .. stored[memo]:sub(9)
    else
      local first = replies + 1
      decide(steps, position)
      stored[memo] = nonce .. table.concat(reply, '', first, replies)
      -- A second more, since keys expire by a coarser clock than deadlines do.
      memos[memo] = math.ceil((deadline > 0 and deadline - now or keep) / 1e6) + 1
    end
  end
  position = position + steps * step_size
end

-- Redis would format a number anew for each command, which is slow.
local call, life, life_text = redis.call, nil, nil
for key, b in pairs(buckets) do
  if life ~= max(b.idle, b.window) then
    life = max(b.idle, b.window)
    life_text = tostring(life)
  end
  call('SETEX', KEYS[key], life_text, b.packed)
end
for key, seconds in pairs(memos) do
  redis.call('SETEX', KEYS[key], seconds, stored[key])
end
for key, counts in pairs(counters) do
  for name, added in pairs(counts) do
    redis.call('HINCRBY', KEYS[key], name, added)
  end
end
return table.concat(reply)
