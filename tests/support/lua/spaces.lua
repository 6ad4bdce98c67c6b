-- Makes test spaces and reads them back.
local msgpack = require('msgpack')
local render = require('render')

local spaces = {}

-- The index on a bucket_id that the test did not ask for. Unlike a Lua table, its id outlives a
-- restart and reaches replicas.
local added_bucket_index = 100

local function parse_format(fields)
    local format = {}
    for name, type, nullable in fields:gmatch('([^%s:]+):([%w*]+)(%??)') do
        table.insert(format, {name = name, type = type, is_nullable = nullable == '?' or nil})
    end
    return format
end

function spaces.create(spec)
    local format = parse_format(spec.fields)
    local key = spec.key ~= '' and spec.key:split() or format[1] and {format[1].name}
    local add_bucket = spec.sharded and not spec.fields:find('bucket_id:')
    if add_bucket then
        table.insert(format, {name = 'bucket_id', type = 'unsigned'})
    end
    local space = box.schema.space.create(spec.name, {format = format, engine = spec.engine})
    space:create_index('pk', {parts = key, sequence = spec.sequence or nil})
    if spec.sharded then
        space:create_index('bucket_id', {
            parts = {'bucket_id'},
            unique = false,
            id = add_bucket and added_bucket_index or nil,
        })
    end
    box.schema.user.grant('clerk', 'read,write', 'space', spec.name)
    box.schema.user.grant('writer', 'write', 'space', spec.name)
    if spec.sequence then
        box.schema.user.grant('clerk', 'read,write', 'sequence', spec.name .. '_seq')
        box.schema.user.grant('writer', 'write', 'sequence', spec.name .. '_seq')
    end
    return space
end

local function lines(name, line_of)
    local all = {}
    for _, tuple in box.space[name]:pairs() do
        table.insert(all, line_of(tuple) .. '\n')
    end
    return table.concat(all)
end

function spaces.rows(name)
    local added = box.space[name].index[added_bucket_index]
    return lines(name, function(tuple)
        local fields = tuple:totable()
        if added then
            table.remove(fields, added.parts[1].fieldno)
        end
        return render(fields)
    end)
end

function spaces.packed_rows(name)
    return lines(name, function(tuple)
        return msgpack.encode(tuple):hex()
    end)
end

function spaces.count(name)
    return box.space[name]:count()
end

function spaces.misplaced_rows(name)
    if box.space._bucket == nil then
        return 0
    end
    local misplaced = 0
    for _, tuple in box.space[name]:pairs() do
        local bucket = box.space._bucket:get(tuple.bucket_id)
        if bucket == nil or bucket.status ~= 'active' then
            misplaced = misplaced + 1
        end
    end
    return misplaced
end

function spaces.bucket_references()
    if box.space._bucket == nil then
        return 0
    end
    local held = 0
    for _, bucket in pairs(_G.vshard.storage.buckets_info()) do
        held = held + (bucket.ref_rw or 0)
    end
    return held
end

return spaces
