-- Makes a space hold the rows of its staging space, inside the caller's transaction.
local is_rows_fault = ...

local ffi = require('ffi')
local fiber = require('fiber')
local key_def = require('key_def')

if not pcall(function() return ffi.C.ttbulk_replace_bytes end) then
    ffi.cdef([[
        int ttbulk_compare_bytes(const char *, const char *, size_t) asm("memcmp");
        ssize_t ttbulk_tuple_bytes(const struct tuple *, char *, size_t) asm("box_tuple_to_buf");
        int ttbulk_insert_bytes(uint32_t, char *, char *, void *) asm("box_insert");
        int ttbulk_replace_bytes(uint32_t, char *, char *, void *) asm("box_replace");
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

-- Tries a statement and, if the row is at fault, returns the error.
local function attempt(statement, space, argument)
    keep_running()
    local ok, err = pcall(statement, space, argument)
    if not ok and not is_rows_fault(err) then
        error(err, 0)
    end
    return not ok and err or nil
end

-- A row may be in the way of another only until its own turn, by a unique or a foreign key.
local function retry(failures, target)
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

-- Returns a function that gives a tuple's bytes and their number, in a buffer that it reuses.
local function copier()
    local room, bytes = 0, nil
    return function(tuple)
        local size = tuple:bsize()
        if size > room then
            room, bytes = 2 * size, ffi.new('char[?]', 2 * size)
        end
        ffi.C.ttbulk_tuple_bytes(tuple, bytes, size)
        return bytes, size
    end
end

local function comparer()
    local copy_left, copy_right = copier(), copier()
    return function(one, other)
        local left, size = copy_left(one)
        return size == other:bsize()
            and ffi.C.ttbulk_compare_bytes(left, copy_right(other)) == 0
    end
end

-- Like space.insert or space.replace, but makes no Lua object for the result.
local function writer(overwrite)
    local put = overwrite and ffi.C.ttbulk_replace_bytes or ffi.C.ttbulk_insert_bytes
    local copy = copier()
    local function write(space, tuple)
        local bytes, size = copy(tuple)
        if put(space.id, bytes, bytes + size, nil) ~= 0 then
            box.error()
        end
    end
    -- A write may yield or run a trigger, and either aborts the server inside compiled code.
    jit.off(write)
    return write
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
function mover.move_rows(target, rows, is_wanted, how)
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
    local write, place = writer(how.overwrite), 0
    for _, tuple in rows:pairs() do
        keep_running()
        place = place + 1
        if not same[place] and is_wanted(tuple) then
            run(write, tuple)
        end
    end

    failures = retry(failures, target)
    -- What is left of the duplicates are rows that trade unique values among themselves.
    local primary_key = mover.key_extractor(target.index[0])
    for _, failure in ipairs(how.overwrite and failures or {}) do
        if failure.statement == write and failure.error.code == box.error.TUPLE_FOUND then
            attempt(target.delete, target, primary_key(failure.argument))
        end
    end
    return retry(failures, target)
end

return mover
