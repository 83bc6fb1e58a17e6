-- Decides the usual call at about 0.6 of the cost of `decide.lua`, and with the same result: each operation takes from one token
-- bucket, whose limits have not changed. It makes no function, and no table for a bucket. It writes last, so at anything
-- else it can stop and leave the whole call to `decide.lua`.

do
  local PLAIN, PLAIN_BYTES = '<c17I2c34', 53 -- a STEP, and a CLAIM's key and its rest, with no calendar
  local reply, replies, values, lives, counts = {}, 0, {}, {}, {}
  local position, ends = 1, #input
  -- Neighbours mostly differ in their keys alone, so the rest is unpacked only when it differs.
  local last_step, last_claim, tally, need, idle, most, window, burst, terms, life
  while position <= ends do
    local steps, memo, conditions, start = unpack_at(OPERATION, input, position)
    local form, keep
    if steps ~= 1 or conditions > 0 or stored[memo] or values[memo] then
      break
    elseif memo > 0 then
      form, keep, start = unpack_at('<Bdxxxx', input, start)
    end
    if form == MARKER or start + PLAIN_BYTES - 1 > ends then
      break
    end
    local step, key, claim, following = unpack_at(PLAIN, input, start)
    if step ~= last_step or claim ~= last_claim then
      local claims, effect, _, max_wait_ms, counters = unpack_at(STEP, step)
      local kind, amount, since
      kind, need, amount, idle, most, window, burst, since = unpack_at('<BI4I4I4I4I4I4d', claim)
      if claims ~= 1 or effect ~= TAKE or max_wait_ms > 0 or kind ~= 1 or need ~= amount or need == 0 or burst > most then
        break
      end
      terms = pack('<dI4I4', since, most, window) .. (burst == most and '' or pack('<I4', burst))
      tally = counts[counters] or { 0, 0 }
      last_step, last_claim, counts[counters], life = step, claim, tally, tostring(max(window, idle))
    end

    local value, left, at, stamp = values[key] or stored[key], burst, now, 0
    if value then
      if value:sub(25) ~= terms then
        break
      end
      left, at, stamp = unpack_at('<ddd', value)
      if at < now then
        left, at = left + (now - at) * most / (window * 1e6), now
      end
      left = left < burst and left or burst
    end
    local head, lacked = APPLIED, '\0\0\0\0'
    if left >= need then
      value = pack('<dddc0', left - need, at, stamp < now and now or stamp + 1, terms)
      values[key], lives[key], tally[1] = value, life, tally[1] + 1
    else
      value = pack('<dddc0', left, at, stamp, terms)
      head, lacked, tally[2] = REFUSED, pack('<I4', need), tally[2] + 1
    end
    local tag = burst == most and 'b' or 'B'
    reply[replies + 1], reply[replies + 2], reply[replies + 3], reply[replies + 4] = head, tag, value, lacked
    if form then
      values[memo], lives[memo] = OF_RECORDS .. head:sub(2) .. tag .. value .. lacked, math.ceil(keep / 1e6) + 1
    end
    replies, position = replies + 4, following
  end

  if position > ends then
    for key, value in pairs(values) do
      call('SETEX', names[key], lives[key], value)
    end
    counts[0] = nil
    for key, added in pairs(counts) do
      if added[1] > 0 then
        call('HINCRBY', names[key], 'allowed', added[1])
      end
      if added[2] > 0 then
        call('HINCRBY', names[key], 'denied', added[2])
      end
    end
    return table.concat(reply)
  end
end

