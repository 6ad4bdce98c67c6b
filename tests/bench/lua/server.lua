-- Prepares a server for the benchmark: the receiving end of the replays, and the check.
local digest = require('digest')
local ffi = require('ffi')
local msgpack = require('msgpack')

if rawget(_G, 'bench_put') ~= nil then
    return
end

-- The replay client does not log in.
box.schema.user.grant('guest', 'super')

-- Bootstrapping buckets leaves crud in its slower mode for rebalancing; an operator turns it off.
local crud_storage = rawget(_G, '_crud')
if crud_storage ~= nil and crud_storage.rebalance_safe_mode_disable ~= nil then
    crud_storage.rebalance_safe_mode_disable()
end

ffi.cdef('int bench_insert(uint32_t, uintptr_t, uintptr_t, uintptr_t) asm("box_insert");')
local insert = ffi.C.bench_insert

local function insert_all(space_id, tuples, ends)
    local address = tonumber(ffi.cast('uintptr_t', ffi.cast('const char *', tuples)))
    local start = address
    for i = 1, #ends do
        local stop = address + ends[i]
        if insert(space_id, start, stop, 0) ~= 0 then
            box.error()
        end
        start = stop
    end
end
-- A vinyl write may yield, which compiled code must not.
jit.off(insert_all)

rawset(_G, 'bench_put', function(name, tuples, ends, buckets)
    local storage = #buckets > 0 and _G.vshard.storage
    for i = 1, #buckets do
        assert(storage.bucket_refrw(buckets[i]))
    end
    box.atomic(insert_all, box.space[name].id, tuples, ends)
    for i = 1, #buckets do
        storage.bucket_unrefrw(buckets[i])
    end
end)

-- Returns the number of rows, the sum of their CRCs, and how many belong to another storage.
rawset(_G, 'bench_content', function(name)
    local fiber = require('fiber')
    if fiber.set_slice ~= nil then
        fiber.set_slice(3600)
    end
    local space = box.space[name]
    local rows, sum = 0, 0ULL
    for _, tuple in space:pairs() do
        rows = rows + 1
        sum = sum + digest.crc32(msgpack.encode(tuple))
    end
    local misplaced = 0
    if box.space._bucket ~= nil then
        misplaced = rows
        for _, bucket in ipairs(_G.vshard.storage.buckets_discovery()) do
            misplaced = misplaced - space.index.bucket_id:count(bucket)
        end
    end
    return ('%d %s %d'):format(rows, tostring(sum):match('%d+'), misplaced)
end)
