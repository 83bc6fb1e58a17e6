-- Decides a list of operations, each all or nothing. However many of them touch a key, it is read and written once.
-- `read.lua` and `KINDS`, the algorithms, come before this, and `local/decide.rs` is its twin.

local reply, replies, made = {}, 0, {}
-- By key: what is to be written.
local changed, kind_of, idle_of, counters, memos = {}, {}, {}, {}, {}
-- By step, and by claim. All operations share them, since making tables is most of what a script costs.
local effects, times, counted, lasts, fits, turns = {}, {}, {}, { [0] = 0 }, {}, {}
local keys, amounts, idles, lacks, states = {}, {}, {}, {}, {}

local function count(key, name)
  local counts = counters[key]
  if not counts then
    counts = {}
    counters[key] = counts
  end
  counts[name] = (counts[name] or 0) + 1
end

-- Reads the steps that start at `position`. Returns their turn, or false if they cannot happen, and where they end.
local function weigh(steps, position)
  local turn = now
  for s = 1, steps do
    local claims, max_wait_ms
    claims, effects[s], times[s], max_wait_ms, counted[s], position = unpack_at(STEP, input, position)
    lasts[s], fits[s], turns[s] = lasts[s - 1] + claims, true, now
    for c = lasts[s - 1] + 1, lasts[s] do
      local key, number, need, most, window, burst, since, calendar
      key, number, need, amounts[c], idles[c], most, window, burst, since, calendar, position =
        unpack_at(CLAIM, input, position)
      local kind = made[number] or KINDS[number](now)
      local state, updated = kind.read(changed[key], stored[key], most, window, burst, since, calendar)
      if updated then
        changed[key], idle_of[key] = state, idles[c]
      end
      made[number], kind_of[key], keys[c], states[c] = kind, kind, key, state
      lacks[c] = false
      if need > 0 and state.left < need then
        local room_at = max_wait_ms > 0 and kind.room_at and kind.room_at(state, need)
        if room_at and room_at <= now + max_wait_ms * 1000 then
          turns[s] = max(turns[s], room_at)
        else
          lacks[c], fits[s] = need, false
        end
      end
    end
    if effects[s] == TAKE then
      turn = turn and fits[s] and max(turn, turns[s])
    end
  end
  return turn, position
end

-- Does step `s` if the operation has a turn, and adds its readings to the reply.
local function finish(s, turn)
  local applied, effect, first, last = turn, effects[s], lasts[s - 1] + 1, lasts[s]
  local is_charge, stamp = effect == TAKE or effect == TRY, applied and fits[s] and max(turn, turns[s]) or now
  for c = first, last do
    states[c] = changed[keys[c]] or states[c]
    stamp = max(stamp, states[c].stamp + 1)
  end
  for c = first, last do
    local key, state, entry_ends_at = keys[c], states[c], nil
    local kind = kind_of[key]
    if applied and effect ~= LOOK then
      changed[key], idle_of[key] = state, idles[c]
      if is_charge then
        entry_ends_at = fits[s] and turns[s] > now and kind.wait_for and kind.wait_for(state, turns[s])
        state.stamp = stamp
        entry_ends_at = kind.take(state, fits[s] and amounts[c] or 0, stamp + times[s]) or entry_ends_at
      elseif effect == GIVE then
        entry_ends_at = kind.give(state, amounts[c], times[s])
      elseif effect == RENEW then
        entry_ends_at = kind.renew and kind.renew(state, times[s])
      else
        kind.fill(state)
      end
    end
    reply[replies + 1], reply[replies + 2], reply[replies + 3] = kind.report(state, lacks[c], entry_ends_at)
    replies = replies + 3
  end
  if counted[s] > 0 and is_charge then
    count(counted[s], applied and fits[s] and 'allowed' or 'denied')
  elseif counted[s] > 0 and applied and effect == GIVE then
    count(counted[s], 'refunded')
  end
end

local function decide(steps, position)
  local turn, following = weigh(steps, position)
  replies = replies + 1
  reply[replies] = turn and APPLIED or REFUSED
  for s = 1, steps do
    finish(s, turn)
  end
  return following
end

-- The outcome that starts at `first` in the reply, as a memo. A marker has no readings.
local function to_memo(form, first)
  return OF_RECORDS .. reply[first]:sub(2) .. (form == MARKER and '' or table.concat(reply, '', first + 1, replies))
end

local function from_memo(form, memo)
  local readings = form == MARKER and '' or memo:sub(18)
  -- Formats 1 and 2 stored plain buckets without their tags.
  if form == BUCKETS and memo:sub(1, 8) ~= OF_RECORDS then
    readings = readings:gsub(('.'):rep(44), 'b%0')
  end
  return 'O' .. memo:sub(9, 17) .. readings
end

local function decide_once(steps, memo, position)
  local form, time, bytes, start = unpack_at(ONCE, input, position)
  local first = replies + 1
  if form == MARKER and now > time then
    replies, reply[first] = first, REFUSED
  elseif stored[memo] then
    replies, reply[first] = first, from_memo(form, stored[memo]) .. REPLAYED
  else
    decide(steps, start)
    stored[memo] = to_memo(form, first)
    -- A second more, since keys expire by a coarser clock than deadlines do.
    memos[memo] = math.ceil((form == MARKER and time - now or time) / 1e6) + 1
  end
  return start + bytes
end

local position = 1
while position <= #input do
  local steps, memo, conditions, following = unpack_at(OPERATION, input, position)
  local met, bytes = true, nil
  if conditions > 0 then
    for _ = 1, conditions do
      local key, after = unpack_at(CONDITION, input, following)
      met, following = met and (stored[key] or changed[key]), after
    end
    bytes, following = unpack_at(LENGTH, input, following)
  end
  if met or stored[memo] then
    position = memo == 0 and decide(steps, following) or decide_once(steps, memo, following)
  else
    replies = replies + 1
    reply[replies], position = OVER_SHARE, following + bytes
  end
end

-- Redis would format a number anew for each command, which is slow.
local life, life_text
for key, state in pairs(changed) do
  local value, seconds = kind_of[key].save(state)
  seconds = max(seconds, idle_of[key])
  if life ~= seconds then
    life, life_text = seconds, tostring(seconds)
  end
  call('SETEX', names[key], life_text, value)
end
for key, seconds in pairs(memos) do
  call('SETEX', names[key], seconds, stored[key])
end
for key, counts in pairs(counters) do
  for name, added in pairs(counts) do
    call('HINCRBY', names[key], name, added)
  end
end
return table.concat(reply)
