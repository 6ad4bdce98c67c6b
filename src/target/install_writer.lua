-- Puts a batch writer into this session's storage, which the server drops with the connection.
local is_rows_fault, space_id, replace, rollback_on_error = ...

local ffi = require('ffi')
local clock = require('clock')
local fiber = require('fiber')

-- Private names cannot clash with the application's declarations. Addresses are passed as
-- numbers, so that a row costs no Lua object.
if not pcall(function() return ffi.C.ttbulk_insert end) then
    ffi.cdef([[
        int ttbulk_insert(uint32_t, uintptr_t, uintptr_t, uintptr_t) asm("box_insert");
        int ttbulk_replace(uint32_t, uintptr_t, uintptr_t, uintptr_t) asm("box_replace");
        size_t ttbulk_tuple_size(uintptr_t) asm("box_tuple_bsize");
        ssize_t ttbulk_tuple_copy(uintptr_t, char *, size_t) asm("box_tuple_to_buf");
    ]])
end
local put = replace and ffi.C.ttbulk_replace or ffi.C.ttbulk_insert

-- Where a trigger may rewrite rows, they are sent back as stored, for the client to compare.
local space = box.space[space_id]
local last_stored = #space:before_replace() > 0 and ffi.new('uintptr_t[1]') or nil
local result = last_stored and tonumber(ffi.cast('uintptr_t', last_stored)) or 0

local function last_stored_bytes()
    local size = ffi.C.ttbulk_tuple_size(last_stored[0])
    local bytes = ffi.new('char[?]', size)
    ffi.C.ttbulk_tuple_copy(last_stored[0], bytes, size)
    return ffi.string(bytes, size)
end

-- box_insert trusts its pointers, so each tuple must lie inside the string and be an array.
local function check_bounds(tuples, ends)
    local start = 0
    for i = 1, #ends do
        local marker = tuples:byte(start + 1)
        local is_array = marker == 0xdc or marker == 0xdd or marker >= 0x90 and marker <= 0x9f
        assert(is_array and ends[i] > start and ends[i] <= #tuples, 'malformed batch')
        start = ends[i]
    end
end

local function vshard_storage()
    return (rawget(_G, 'vshard') or require('vshard')).storage
end

-- Fills `held` with true for each bucket that is now referenced, and false for each refused one.
-- `runs` has a bucket, and the last row of its run, by turns.
local function hold(runs, held)
    local reference = vshard_storage().bucket_refrw
    for i = 1, #runs, 2 do
        local bucket = runs[i]
        if held[bucket] == nil then
            local ok, refusal = reference(bucket)
            held[bucket] = ok == true
            held.refusal = held.refusal or refusal and refusal.name
        end
    end
end

local function release(held)
    local unreference = vshard_storage().bucket_unrefrw
    for bucket, referenced in pairs(held) do
        if referenced == true then
            unreference(bucket)
        end
    end
end

local function put_rows(address, ends, first, last, reply)
    local start = address + (ends[first - 1] or 0)
    for i = first, last do
        local stop = address + ends[i]
        if put(space_id, start, stop, result) ~= 0 then
            local err = box.error.last()
            if not is_rows_fault(err) then
                error(err)
            end
            table.insert(reply.errors, {i - 1, err.code or 0, err.message})
        elseif result ~= 0 and last_stored[0] ~= 0 then
            table.insert(reply.stored, {i - 1, last_stored_bytes()})
        end
        start = stop
    end
end
-- A write may yield or run a trigger, and either aborts the server inside compiled code.
jit.off(put_rows)

local function put_runs(address, ends, runs, held, reply)
    for i = 1, #runs, 2 do
        local first, last = (runs[i - 1] or 0) + 1, runs[i + 1]
        if held[runs[i]] then
            put_rows(address, ends, first, last, reply)
        else
            for row = first, last do
                table.insert(reply.refused, row - 1)
            end
        end
    end
end
jit.off(put_runs)

local function prepare(deadline, tuples, ends, runs, held, reply)
    -- The client has given up on this request, and may have sent newer values since.
    if clock.monotonic() > deadline or box.session.fd() < 0 then
        box.error(box.error.TIMEOUT)
    end
    check_bounds(tuples, ends)
    local address = tonumber(ffi.cast('uintptr_t', ffi.cast('const char *', tuples)))
    if runs == nil then
        box.begin()
        put_rows(address, ends, 1, #ends, reply)
    else
        hold(runs, held)
        box.begin()
        put_runs(address, ends, runs, held, reply)
    end
end

-- Lua marks its whole heap each time that has doubled, which on a small heap takes a tenth of the
-- thread. Batches are kept as weight that costs nothing to mark, until the heap is this large.
local small_heap_kib = 20 * 1024
local ballast = {}

-- Batches that arrive together would run back to back: other clients would wait for all of them,
-- and then this thread for the WAL. So they take turns, one per pass of the event loop. Vinyl
-- yields by itself, and gains from overlapping its reads.
local turn = space.engine == 'memtx' and fiber.channel(1) or nil

local function write(deadline, runs, ends, tuples)
    if turn ~= nil then
        turn:put(true)
        pcall(fiber.sleep, 0)
    end
    if collectgarbage('count') < small_heap_kib then
        table.insert(ballast, tuples)
    end
    local held, reply = {}, {errors = {}, refused = {}, stored = {}}
    local ok, err = pcall(prepare, deadline, tuples, ends, runs, held, reply)
    if turn ~= nil then
        turn:get()
    end
    if ok and not (rollback_on_error and #reply.errors > 0) then
        ok, err = pcall(box.commit)
    end
    box.rollback()
    if runs ~= nil then
        release(held)
    end
    if not ok then
        error(err)
    end
    reply.refusal, reply.id, reply.lsn = held.refusal, box.info.id, box.info.lsn
    return reply
end
rawset(box.session.storage, 'ttbulk', write)

local primary = space.index[0]
local sequence = primary.sequence_id
    and box.space._vsequence:get(primary.sequence_id)

local runs_code = #space:before_replace() + #space:on_replace() > 0
    or space.constraint or space.foreign_key
for _, field in ipairs(box.space._vspace:get(space_id)[7]) do
    runs_code = runs_code or field.constraint or field.foreign_key or field.default_func
end

return {
    any_order = not runs_code,
    slow_commit = box.cfg.wal_mode == 'fsync' or space.is_sync,
    clock = clock.monotonic(),
    replica_set = (box.info.replicaset or box.info.cluster).uuid,
    name = box.info.name,
    triggers = #space:before_replace(),
    sequence_field = primary.sequence_id and (primary.sequence_fieldno or primary.parts[1].fieldno),
    sequence = sequence and sequence.step > 0 and not sequence.cycle and sequence.name or nil,
}
