-- The twin of `sliding_window.rs`. The entries stay one string, of which a check unpacks only the ends.

local now = ...
local pack, unpack_at, min, max = struct.pack, struct.unpack, math.min, math.max

local HEAD, HEAD_BYTES = '<ddd', 24 -- at, stamp, held
local ENTRY, ENTRY_BYTES = '<ddI4', 20 -- charge id, ends at, amount
local MAX_BYTES = 2000 * ENTRY_BYTES

local function ends_at(log, position)
  return (unpack_at('<d', log.entries, position + 8))
end

local function clear_at(log)
  return #log.entries > 0 and ends_at(log, #log.entries - ENTRY_BYTES + 1) or log.at
end

local function read(log, stored, most, window)
  if not log then
    log = { at = now, stamp = 0, held = 0, entries = '', left = 0, most = 0, window = 0 }
    if stored then
      local at, stamp, held = unpack_at(HEAD, stored)
      local position, till = HEAD_BYTES + 1, max(now, at)
      while position < #stored do
        local _, ends, amount, following = unpack_at(ENTRY, stored, position)
        if ends > till then
          break
        end
        position, held = following, held - amount
      end
      log.at, log.stamp, log.held, log.entries = till, stamp, held, stored:sub(position)
    end
  end
  log.most, log.window, log.left = most, window, most - log.held
  return log
end

local function take(log, amount, charge_id)
  if amount == 0 then
    return
  end
  if #log.entries >= MAX_BYTES then
    local _, _, oldest = unpack_at(ENTRY, log.entries)
    log.held, log.entries = log.held - oldest, log.entries:sub(ENTRY_BYTES + 1)
  end
  local ends, entries = log.at + log.window * 1e6, log.entries
  local entry, before = pack(ENTRY, charge_id, ends, amount), #entries
  while before > 0 and ends_at(log, before - ENTRY_BYTES + 1) > ends do
    before = before - ENTRY_BYTES
  end
  log.entries = before == #entries and entries .. entry or entries:sub(1, before) .. entry .. entries:sub(before + 1)
  log.held = log.held + amount
  return ends
end

local function give(log, amount, charge_id)
  local entries, wanted, position = log.entries, pack('<d', charge_id), 0
  repeat
    position = entries:find(wanted, position + 1, true)
    if not position then
      return
    end
  until position % ENTRY_BYTES == 1
  local _, ends, held, following = unpack_at(ENTRY, entries, position)
  local rest = amount < held and pack(ENTRY, charge_id, ends, held - amount) or ''
  log.entries = entries:sub(1, position - 1) .. rest .. entries:sub(following)
  log.held = log.held - min(amount, held)
  return ends
end

local function renew(log, charge_id)
  return give(log, 1, charge_id) and take(log, 1, charge_id)
end

local function fill(log)
  log.held, log.entries = 0, ''
end

-- Forced charges can make a log far longer than its limit. A walk from the nearer end is never longer than that.
local function ready_at(log, need)
  local may_stay = log.most - need
  local to_pass, position, step = log.held - may_stay, 1, ENTRY_BYTES
  if to_pass > may_stay then
    to_pass, position, step = may_stay + 1, #log.entries - ENTRY_BYTES + 1, -ENTRY_BYTES
  end
  local time = log.at
  while to_pass > 0 do
    local _, ends, amount = unpack_at(ENTRY, log.entries, position)
    to_pass, time, position = to_pass - amount, ends, position + step
  end
  return time
end

local function report(log, lacked, entry_ends_at)
  local ready = not lacked and 0 or lacked > log.most and -1 or ready_at(log, lacked)
  local left = max(log.most - log.held, 0)
  return 'r', pack('<I4I4I4dddd', log.most, log.window, left, clear_at(log), ready, log.stamp, entry_ends_at or 0), ''
end

local function save(log)
  return pack(HEAD, log.at, log.stamp, log.held) .. log.entries, math.ceil((clear_at(log) - now) / 1e6) + 1
end

return { read = read, take = take, give = give, renew = renew, fill = fill, report = report, save = save }
