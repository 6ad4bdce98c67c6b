-- The calls and reply shapes of crud, over the spaces of this one instance, for machines that have
-- no crud. It plays two replica sets, each with half of the buckets and its own transaction.
local digest = require('digest')
local fiber = require('fiber')

local crud = {}

local bucket_count = 3000
local default_timeout = 2

local function failure(class, message, tuple)
    return {class_name = class, err = message, str = class .. ': ' .. message, file = 'crud.lua',
            line = 1, operation_data = tuple}
end

local function set_failure(set, message, tuple)
    local text = ('Failed for %08d-0000-4000-8000-000000000000: %s'):format(set, message)
    return failure('CallError', text, tuple)
end

local function no_space(class, name)
    return failure(class, ('Space %q doesn\'t exist'):format(name))
end

local function checked(name, options, known)
    assert(type(name) == 'string', 'bad argument #1 (string expected)')
    for option in pairs(options or {}) do
        if not (' ' .. known .. ' '):find(' ' .. option .. ' ', 1, true) then
            error(('unexpected argument opts.%s to function'):format(option))
        end
    end
    return options or {}
end

local function format_of(space)
    return box.session.su('admin', space.format, space)
end

local function bucket_of(space, tuple)
    local crc = digest.crc32.new()
    for _, part in ipairs(space.index[0].parts) do
        crc:update(tostring(tuple[part.fieldno]))
    end
    return crc:result() % bucket_count + 1
end

local function set_of(bucket)
    return bucket <= bucket_count / 2 and 1 or 2
end

-- Returns the rows stored, and a {message, tuple} for each of the others.
local function write_on_storage(operation, name, tuples, options)
    local space = box.space[name]
    local stored, refused = {}, {}
    box.begin()
    for _, tuple in ipairs(tuples) do
        if options.stop_on_error and #refused > 0 then
            table.insert(refused, {'Operation with tuple was not performed', tuple})
        else
            local ok, result = pcall(space[operation], space, tuple)
            if not ok then
                table.insert(refused, {tostring(result), tuple})
            elseif not options.noreturn then
                table.insert(stored, result)
            end
        end
    end
    if options.rollback_on_error and #refused > 0 then
        box.rollback()
        for _, row in ipairs(stored) do
            table.insert(refused, {'Operation with tuple was rollback', row})
        end
        return {}, refused
    end
    box.commit()
    return stored, refused
end

-- Under crud's own names, so that a test can slow either down in the same way.
rawset(_G, '_crud', {
    insert_many_on_storage = function(...) return write_on_storage('insert', ...) end,
    replace_many_on_storage = function(...) return write_on_storage('replace', ...) end,
})

local function split(space, tuples)
    local field = space.index.bucket_id.parts[1].fieldno
    local shares = {}
    for _, tuple in ipairs(tuples) do
        if tuple[field] == nil then
            tuple[field] = bucket_of(space, tuple)
        end
        local bucket = tuple[field]
        if type(bucket) ~= 'number' or bucket < 1 or bucket > bucket_count then
            return nil, ('Failed to get replicaset for bucket_id %s: unreachable'):format(bucket)
        end
        shares[set_of(bucket)] = shares[set_of(bucket)] or {}
        table.insert(shares[set_of(bucket)], tuple)
    end
    return shares
end

-- As over a network, the work goes on when the caller has stopped waiting for it.
local function send(call, ...)
    local reply = fiber.channel(1)
    fiber.create(function(user, ...)
        reply:put({pcall(box.session.su, user, _G._crud[call .. '_on_storage'], ...)})
    end, box.session.euid(), ...)
    return reply
end

local function write_many(call, class, name, tuples, options)
    options = checked(name, options, 'timeout stop_on_error rollback_on_error noreturn')
    local space = box.space[name]
    if #tuples == 0 then
        return nil, {failure(class, 'At least one tuple expected')}
    elseif space == nil then
        return nil, {no_space(class, name)}
    end
    local shares, why = split(space, tuples)
    if shares == nil then
        return nil, {failure('SplitTuplesError', 'Failed to split tuples by replicaset: ' .. why)}
    end

    local replies, rows, errors = {}, {}, {}
    for set, share in pairs(shares) do
        replies[set] = send(call, name, share, options)
    end
    local deadline = fiber.clock() + (options.timeout or default_timeout)
    for set, channel in pairs(replies) do
        local reply = channel:get(math.max(deadline - fiber.clock(), 0))
        if reply == nil or not reply[1] then
            local message = reply and tostring(reply[2]) or 'Timeout exceeded'
            table.insert(errors, set_failure(set, message))
        else
            for _, row in ipairs(reply[2]) do
                table.insert(rows, row)
            end
            for _, refusal in ipairs(reply[3]) do
                local message = 'Function returned an error: ' .. refusal[1]
                table.insert(errors, set_failure(set, message, refusal[2]))
            end
        end
    end
    return #rows > 0 and {metadata = format_of(space), rows = rows} or nil,
           #errors > 0 and errors or nil
end

function crud.insert_many(...)
    return write_many('insert_many', 'InsertManyError', ...)
end

function crud.replace_many(...)
    return write_many('replace_many', 'ReplaceManyError', ...)
end

function crud.get(name, key, options)
    options = checked(name, options, 'timeout bucket_id mode')
    local space = box.space[name]
    if space == nil then
        return nil, no_space('GetError', name)
    end
    local ok, row = pcall(space.get, space, key)
    if not ok then
        return nil, failure('GetError', 'Failed to get: ' .. tostring(row))
    end
    -- The question goes to one replica set, and misses a row that the other one holds.
    local asked = row and set_of(options.bucket_id or bucket_of(space, row))
    if row ~= nil and asked ~= set_of(row.bucket_id) then
        row = nil
    end
    return {metadata = format_of(space), rows = {row}}
end

function crud.select(name, _, options)
    options = checked(name, options, 'timeout first mode fields')
    local space = box.space[name]
    if space == nil then
        return nil, no_space('SelectError', name)
    end
    if options.fields ~= nil then
        local key = {}
        for i, part in ipairs(space.index[0].parts) do
            key[i] = format_of(space)[part.fieldno]
        end
        return {metadata = key, rows = {}}
    end
    local rows = options.first == 0 and {} or space:select(nil, {limit = options.first})
    return {metadata = format_of(space), rows = rows}
end

function crud.len(name)
    return box.space[name]:len()
end

function crud.schema(name, options)
    checked(name, options, 'timeout cached')
    local space = box.space[name]
    if space == nil then
        return nil, no_space('SchemaError', name)
    end
    local format = format_of(space)
    format[space.index.bucket_id.parts[1].fieldno].is_nullable = true
    local indexes = setmetatable({}, {__serialize = 'map'})
    for id, index in pairs(space.index) do
        if type(id) == 'number' and index.name ~= 'bucket_id' then
            indexes[id] = {id = id, name = index.name, type = index.type, unique = index.unique,
                           parts = index.parts}
        end
    end
    return {format = format, indexes = indexes}
end

return crud
