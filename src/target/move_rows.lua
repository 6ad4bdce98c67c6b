-- Makes a space hold the rows of its staging space, inside the caller's transaction.
local ffi = require('ffi')
local fiber = require('fiber')
local key_def = require('key_def')

if not pcall(function() return ffi.C.ttbulk_compare_bytes end) then
    ffi.cdef([[
        int ttbulk_compare_bytes(const char *, const char *, size_t) asm("memcmp");
        ssize_t ttbulk_tuple_bytes(const struct tuple *, char *, size_t) asm("box_tuple_to_buf");
    ]])
end

local mover = {}

function mover.key_extractor(index)
    local definition = key_def.new(index.parts)
    return function(tuple)
        return definition:extract_key(tuple)
    end
end

-- From 2.11 a fiber may run for only a second at a time. More is granted until it next yields.
local function keep_running()
    if fiber.set_slice ~= nil then
        fiber.set_slice(3600)
    end
end

-- Returns a function that tries a statement and, if the row is at fault, returns the error.
local function attempter(condition_codes)
    local is_condition = {}
    for _, code in ipairs(condition_codes) do
        is_condition[code] = true
    end
    local can_blame_row = {ClientError = true, CustomError = true, LuajitError = true}
    return function(statement, space, argument)
        keep_running()
        local ok, err = pcall(statement, space, argument)
        if not ok and (is_condition[err.code] or not can_blame_row[err.base_type or err.type]) then
            error(err, 0)
        end
        return not ok and err or nil
    end
end

-- A row may be in the way of another only until its own turn, by a unique or a foreign key.
local function retry(failures, attempt, target)
    repeat
        local before = failures
        failures = {}
        for number = #before, 1, -1 do
            local failure = before[number]
            failure.error = attempt(failure.statement, target, failure.argument)
            failures[#failures + 1] = failure.error and failure
        end
    until #failures == #before
    return failures
end

-- Returns a function that tells whether two tuples have the same bytes, and makes no garbage.
local function comparer()
    local room, left, right = 0, nil, nil
    return function(one, other)
        local size = one:bsize()
        if size ~= other:bsize() then
            return false
        elseif size > room then
            room, left, right = 2 * size, ffi.new('char[?]', 2 * size), ffi.new('char[?]', 2 * size)
        end
        ffi.C.ttbulk_tuple_bytes(one, left, size)
        ffi.C.ttbulk_tuple_bytes(other, right, size)
        return ffi.C.ttbulk_compare_bytes(left, right, size) == 0
    end
end

-- Walks both spaces side by side, which costs far less than looking each row up. Returns the keys
-- that only the target has, and the set of places in `rows` whose tuples it has already.
local function differences(target, rows, is_wanted, skip_same)
    local definition = key_def.new(target.index[0].parts)
    local same_bytes = comparer()
    local gone, same = {}, {}
    local advance, walk, state = rows:pairs()
    local place, staged = 0, nil
    local function step()
        keep_running()
        place, state, staged = place + 1, advance(walk, state)
    end
    step()
    for _, old in target:pairs() do
        keep_running()
        local order = staged and definition:compare(staged, old)
        while order and order < 0 do
            step()
            order = staged and definition:compare(staged, old)
        end
        if is_wanted(old) then
            -- A hash index has no order, so a key that was not met is looked up after all.
            local key = order ~= 0 and definition:extract_key(old)
            local match = key and rows:get(key) or order == 0 and staged
            if not (match and is_wanted(match)) then
                table.insert(gone, key or definition:extract_key(old))
            elseif order == 0 and skip_same and same_bytes(old, match) then
                same[place] = true
            end
        end
        if order == 0 then
            step()
        end
    end
    return gone, same
end

-- Rows that stay are replaced rather than deleted, so that what refers to them is never broken.
-- `how.skip_same` needs a step that never yields. Returns the statements that failed.
function mover.move_rows(target, rows, is_wanted, condition_codes, how)
    local attempt = attempter(condition_codes)
    local failures = {}
    local function run(statement, argument)
        local err = attempt(statement, target, argument)
        if err ~= nil then
            table.insert(failures, {statement = statement, argument = argument, error = err})
        end
    end

    local gone, same = {}, {}
    if how.clear then
        gone, same = differences(target, rows, is_wanted, how.skip_same)
    end
    for _, key in ipairs(gone) do
        run(target.delete, key)
    end
    local place = 0
    for _, tuple in rows:pairs() do
        keep_running()
        place = place + 1
        if not same[place] and is_wanted(tuple) then
            run(how.overwrite and target.replace or target.insert, tuple)
        end
    end

    failures = retry(failures, attempt, target)
    -- What is left of the duplicates are rows that trade unique values among themselves.
    local primary_key = mover.key_extractor(target.index[0])
    for _, failure in ipairs(how.overwrite and failures or {}) do
        if failure.statement == target.replace and failure.error.code == box.error.TUPLE_FOUND then
            attempt(target.delete, target, primary_key(failure.argument))
        end
    end
    return retry(failures, attempt, target)
end

return mover
