-- The twin of `fixed_window.rs`.

local now = ...
local pack, unpack_at, min, max = struct.pack, struct.unpack, math.min, math.max

local WINDOW = '<dddddddd' -- at, stamp, used, floor, top, the gap's start and end, since
local MAX_USED = 2 ^ 50

local function window_at(calendar, at, length)
  local first, second, third, last = unpack_at('<dddd', calendar)
  if at < first or at >= last then
    local start = at - (at - (at < first and first or last)) % length
    return start, start + length
  elseif at < second then
    return first, second
  elseif at < third then
    return second, third
  end
  return third, last
end

local function read(w, stored, most, window, _, since, calendar)
  if not w then
    w = { at = now, stamp = 0, used = 0, floor = 0, top = 0, gap = 0, gap_end = 0, since = 0,
      left = 0, most = 0, window = 0, starts = 0, ends = 0, policy_since = 0 }
    if stored then
      w.at, w.stamp, w.used, w.floor, w.top, w.gap, w.gap_end, w.since = unpack_at(WINDOW, stored)
    end
  end
  local till = max(now, w.at)
  w.starts, w.ends = window_at(calendar, till, window * 1e6)
  if w.at < w.starts then
    w.used = 0
  end
  w.at, w.most, w.window, w.policy_since, w.left = till, most, window, since, most - w.used
  return w
end

local function take(w, amount, charge_id)
  if w.used == 0 then
    w.floor = max(w.top, charge_id - 1)
  elseif w.since < w.policy_since then
    w.floor, w.gap, w.gap_end = max(w.floor, w.gap_end - 1), w.top + 1, charge_id
  end
  w.used, w.top, w.since = min(MAX_USED, w.used + amount), max(w.top, charge_id), max(w.since, w.policy_since)
end

local function give(w, amount, charge_id)
  if w.floor < charge_id and charge_id <= w.top and (charge_id < w.gap or charge_id >= w.gap_end) then
    w.used = max(w.used - amount, 0)
  end
end

local function fill(w)
  w.used = 0
end

local function report(w, lacked)
  local ready_at = not lacked and 0 or lacked > w.most and -1 or w.ends
  return 'r', pack('<I4I4I4dddd', w.most, w.window, max(w.most - w.used, 0), w.ends, ready_at, w.stamp, 0), ''
end

local function save(w)
  local value = pack(WINDOW, w.at, w.stamp, w.used, w.floor, w.top, w.gap, w.gap_end, w.since)
  return value, math.ceil((max(w.top, w.at + w.ends - w.starts) - now) / 1e6)
end

return { read = read, take = take, give = give, fill = fill, report = report, save = save }
