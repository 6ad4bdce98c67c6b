-- Takes `count` consecutive values above `floor` from a sequence; returns the first and the step.
local name, count, floor = ...
local sequence = box.sequence[name]

return box.atomic(function()
    local first = sequence:next()
    if floor ~= nil and first <= floor then
        first = floor + sequence.step
    end
    local last = first + (count - 1) * 1LL * sequence.step
    if last > sequence.max or last < first then
        box.error(box.error.SEQUENCE_OVERFLOW, name)
    end
    sequence:set(last)
    return first, sequence.step
end)
