-- The twin of `token_bucket.rs`. `left` is its tokens.

local now = ...
local pack, unpack_at, min, max = struct.pack, struct.unpack, math.min, math.max

local BUCKET = '<ddddI4I4' -- tokens, at, stamp, since, max, window; then the burst, unless that is the max
local YEAR, CENTURY = 31622400, 3162240000

local function refilled(b, elapsed)
  return min(b.burst, b.left + elapsed * b.most / (b.window * 1e6))
end

local function bucket(left, at, stamp, since, most, window, burst)
  return { left = left, at = at, stamp = stamp, since = since, most = most, window = window, burst = burst, packed = false }
end

-- Also says whether it has taken on the caller's limits.
local function read(b, stored, most, window, burst, since)
  if not b then
    if not stored then
      return bucket(burst, now, 0, since, most, window, burst)
    end
    b = bucket(unpack_at(BUCKET, stored))
    b.burst = #stored > 40 and unpack_at('<I4', stored, 41) or b.most
  end
  local till, updated = max(now, b.at), since > b.since
  if since >= b.since then
    if most ~= b.most or window ~= b.window or burst ~= b.burst then
      local change = min(max(since, b.at), till)
      b.left = max(refilled(b, change - b.at), -YEAR * most / window)
      b.at, b.most, b.window, b.burst, updated = change, most, window, burst, true
    end
    b.since = since
  end
  b.left, b.at = refilled(b, till - b.at), till
  return b, updated
end

local function room_at(b, need)
  if need <= b.burst then
    local wait = math.ceil((need - b.left) * (b.window * 1e6) / b.most)
    return b.at + wait + (refilled(b, wait) < need and 1 or 0)
  end
end

local function wait_for(b, turn)
  b.left = min(b.left, b.burst - (turn - b.at) * b.most / (b.window * 1e6))
  return turn
end

local function take(b, amount)
  b.left = b.left - amount
  if b.left < 0 then
    b.left = max(b.left, -YEAR * b.most / b.window)
  end
end

local function give(b, amount)
  b.left = min(b.left + amount, b.burst)
end

local function fill(b)
  b.left = b.burst
end

-- The caller works out the times, and `save` uses the same bytes.
local function report(b, lacked, turn)
  local tag = 'b'
  b.packed = pack(BUCKET, b.left, b.at, b.stamp, b.since, b.most, b.window)
  if b.burst ~= b.most then
    tag, b.packed = 'B', b.packed .. pack('<I4', b.burst)
  end
  return tag, b.packed, turn and pack('<I4c1d', 0, 'w', turn) or lacked and pack('<I4', lacked) or '\0\0\0\0'
end

local function save(b)
  if b.burst - b.left <= b.most then
    return b.packed, b.window
  end
  return b.packed, min(math.ceil((b.burst - b.left) * b.window / b.most), CENTURY)
end

return {
  read = read, room_at = room_at, wait_for = wait_for, take = take, give = give, fill = fill, report = report, save = save,
}
