-- As much of vshard as the direct route and its tests use, for machines that have no vshard. The
-- router and the storages are real, separate servers.
local fiber = require('fiber')
local net_box = require('net.box')
local uri = require('uri')

local storage, router = {}, {}
local cluster, is_router
local references = {}

local function master_of(set)
    for uuid, member in pairs(cluster.sharding[set].replicas) do
        if member.master then
            return member, uuid
        end
    end
end

local function on_master(set, code, ...)
    local connection = net_box.connect(master_of(set).uri)
    local result = connection:eval(code, {...})
    connection:close()
    return result
end

local function refusal(name, bucket)
    return nil, {type = 'ShardingError', name = name, bucket_id = bucket}
end

function storage.cfg(config, own_uuid)
    cluster = config
    local options = table.copy(config)
    options.sharding, options.bucket_count, options.rebalancer_mode = nil, nil, nil
    local own
    for set, members in pairs(config.sharding) do
        if members.replicas[own_uuid] ~= nil then
            own = members.replicas[own_uuid]
            options.replicaset_uuid, options.replication = set, {}
            for _, member in pairs(members.replicas) do
                table.insert(options.replication, member.uri)
            end
        end
    end
    options.instance_uuid, options.listen, options.read_only = own_uuid, own.uri, not own.master
    box.cfg(options)
    if own.master then
        box.once('vshard', function()
            box.schema.user.create('storage', {password = uri.parse(own.uri).password})
            box.schema.user.grant('storage', 'super')
            local format = {{'id', 'unsigned'}, {'status', 'string'}}
            box.schema.space.create('_bucket', {format = format}):create_index('pk')
        end)
    end
end

function storage.bucket_refrw(id)
    local bucket = box.space._bucket:get(id)
    if bucket == nil then
        return refusal('WRONG_BUCKET', id)
    elseif bucket.status ~= 'active' then
        return refusal('TRANSFER_IS_IN_PROGRESS', id)
    elseif box.info.ro then
        return refusal('NON_MASTER', id)
    end
    references[id] = (references[id] or 0) + 1
    return true
end

function storage.bucket_unrefrw(id)
    assert(references[id] > 0, 'a bucket was released twice')
    references[id] = references[id] - 1
    return true
end

function storage.buckets_info()
    local info = {}
    for id, count in pairs(references) do
        info[id] = {ref_rw = count}
    end
    return info
end

function storage.buckets_discovery()
    local ids = {}
    for _, bucket in box.space._bucket:pairs() do
        table.insert(ids, bucket.id)
    end
    return ids
end

function storage.bucket_send(id, destination)
    box.space._bucket:replace{id, 'sending'}
    while (references[id] or 0) > 0 do
        fiber.sleep(0.001)
    end
    local rows = {}
    for _, space in box.space._space:pairs(box.schema.SYSTEM_ID_MAX, {iterator = 'GT'}) do
        local index = box.space[space.id].index.bucket_id
        for _, row in ipairs(index and index:select(id) or {}) do
            table.insert(rows, {space.name, row})
        end
    end
    on_master(destination, [[
        local id, rows = ...
        for _, row in ipairs(rows) do box.space[row[1] ]:insert(row[2]) end
        box.space._bucket:insert{id, 'active'}]], id, rows)
    box.space._bucket:delete(id)
    for _, row in ipairs(rows) do
        box.space[row[1]]:delete(row[2][1])
    end
    return true
end

function storage.garbage_collector_wakeup() end

function router.cfg(config)
    cluster, is_router = config, true
end

local function sorted_sets()
    local sets = {}
    for set in pairs(cluster.sharding) do
        table.insert(sets, set)
    end
    table.sort(sets)
    return sets
end

function router.bootstrap()
    local sets = sorted_sets()
    local function last_of(index)
        return math.floor(cluster.bucket_count * index / #sets)
    end
    for index, set in ipairs(sets) do
        on_master(set, [[
            local first, last = ...
            box.atomic(function()
                for id = first, last do box.space._bucket:replace{id, 'active'} end
            end)]], last_of(index - 1) + 1, last_of(index))
    end
    return true
end

function router.bucket_count()
    assert(is_router, 'the router is not configured')
    return cluster.bucket_count
end

function router.info()
    local sets = {}
    for set in pairs(cluster.sharding) do
        local master, uuid = master_of(set)
        sets[set] = {uuid = set, master = {uri = uri.format(uri.parse(master.uri)), uuid = uuid}}
    end
    return {replicasets = sets, bucket = {unknown = 0}}
end

-- A router with this much of crud tells a client that crud's sharding rules apply.
local crud = {init_router = function() end, init_storage = function() end}

function crud.schema(name)
    local code = "return {require('crud_stand_in').schema(...)}"
    return unpack(on_master(sorted_sets()[1], code, name))
end

return {storage = storage, router = router, crud = crud}
