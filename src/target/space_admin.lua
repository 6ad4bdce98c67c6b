-- What ttbulk does to a space as a whole, on one master. Returns a table of functions.
local fiber = require('fiber')

local admin = {}

local function vshard_storage()
    return (rawget(_G, 'vshard') or require('vshard')).storage
end

local function claims()
    local registry = debug.getregistry()
    registry.ttbulk_claims = registry.ttbulk_claims or {}
    return registry.ttbulk_claims
end

-- Makes this session the only one of ttbulk's that may change the space as a whole, or returns the
-- address of the run that is. A claim ends with its session, which outlives a killed client until
-- its last request is done.
function admin.claim(name, run)
    local deadline = fiber.clock() + 1
    local holder = claims()[name]
    while holder ~= nil and holder.run ~= run and box.session.exists(holder.session) do
        local connected, peer = pcall(box.session.peer, holder.session)
        if connected and peer ~= nil and fiber.clock() > deadline then
            return peer
        end
        fiber.sleep(0.01)
        holder = claims()[name]
    end
    claims()[name] = {run = run, session = box.session.id()}
end

-- Stops a request that was held up while its run went on over a new connection.
function admin.check_claim(name)
    assert(claims()[name].session == box.session.id(), 'the space has been claimed anew')
end

function admin.buckets()
    local buckets = vshard_storage().buckets_discovery()
    table.sort(buckets)
    return buckets
end

-- Calls `work` with the set of buckets that cannot leave this storage until it returns.
function admin.holding_buckets(work)
    local held = {}
    for _, bucket in ipairs(admin.buckets()) do
        held[bucket] = vshard_storage().bucket_refrw(bucket) or nil
    end
    local ok, result = pcall(work, held)
    for bucket in pairs(held) do
        vshard_storage().bucket_unrefrw(bucket)
    end
    if not ok then
        error(result, 0)
    end
    return result
end

-- Equal for spaces that take the same rows under the same keys; nil for a missing one.
function admin.shape(name)
    local space = box.space[name]
    if space == nil then
        return nil
    end
    local words = {}
    for _, field in ipairs(space:format()) do
        table.insert(words, ('%s:%s%s'):format(field.name, field.type,
                                               field.is_nullable and '?' or ''))
    end
    for _, part in ipairs(space.index[0] and space.index[0].parts or {}) do
        table.insert(words, 'key:' .. part.fieldno)
    end
    return table.concat(words, ' ')
end

local function position(format, name)
    for number, field in ipairs(format) do
        if field.name == name then
            return number
        end
    end
end

local function ddl_row(kind, name)
    local space = box.space['_ddl_sharding_' .. kind]
    return space and space:get(name)
end

-- Whether crud's sharding key for `name` also suits a new format. Routers cache its fields by
-- number for as long as the key is registered, so none of them may move.
local function keeps_sharding(name, old_format, format)
    local key = ddl_row('key', name)
    for _, field in ipairs(key and key[2] or {}) do
        local number = position(format, field)
        if number == nil or old_format ~= nil and number ~= position(old_format, field) then
            return false
        end
    end
    return true
end

-- The sharding key and function that `name` will have once it is defined like `model`.
function admin.sharding_after(name, model)
    local old = box.space[name]
    if not keeps_sharding(name, old and old:format(), model:format()) then
        return {}
    end
    local key, func = ddl_row('key', name), ddl_row('func', name)
    return {key = key and key[2], func = func and (func[3] ~= nil and func[3] or func[2])}
end

-- Unregisters a sharding key that the space's new format cannot keep, and then returns true.
function admin.settle_sharding(name, old_format)
    if keeps_sharding(name, old_format, box.space[name]:format()) then
        return false
    end
    for _, kind in ipairs({'key', 'func'}) do
        if ddl_row(kind, name) ~= nil then
            box.space['_ddl_sharding_' .. kind]:delete(name)
        end
    end
    return true
end

local function grants(kind, id)
    return id and box.space._vpriv.index.object:select({kind, id}) or {}
end

local function grant_again(rows, id)
    for _, row in ipairs(id and rows or {}) do
        box.space._priv:replace(row:update({{'=', 4, id}}))
    end
end

function admin.has_triggers(space)
    return #space:before_replace() + #space:on_replace() > 0
end

-- The space itself stays, and so do the Lua objects that lead to it, on replicas too. Its rows go
-- with its primary index.
local function reshape(space, options)
    for _, index in ipairs(box.space._vindex:select(space.id, {iterator = 'REQ'})) do
        box.schema.index.drop(space.id, index[2])
    end
    local flags = setmetatable(box.space._vspace:get(space.id)[6], {__serialize = 'map'})
    flags.constraint, flags.foreign_key = nil, nil
    box.space._space:update(space.id, {{'=', 5, 0}, {'=', 6, flags}, {'=', 7, {}}})
    space:format(options.format)
    return space
end

local function recreate(space, options)
    local name, on_space = space.name, grants('space', space.id)
    local owner = box.space._vuser:get(box.space._vspace:get(space.id)[2])
    options.id, options.user = space.id, owner and owner[3]
    options.is_sync, options.is_local = space.is_sync, space.is_local
    options.temporary = space.temporary and options.engine == 'memtx'
    space:drop()
    local new = box.schema.space.create(name, options)
    grant_again(on_space, new.id)
    return new
end

-- Lets the script `create` make its space out of `old`, whose id, owner and grants stay.
local function replace_space(old, create)
    local id = old.id
    local on_sequence = grants('sequence', old.index[0] and old.index[0].sequence_id)
    local function create_from_old(_, options)
        local can_stay = old.engine == 'memtx' and options.engine == 'memtx'
            and not admin.has_triggers(old)
        return (can_stay and reshape or recreate)(old, options)
    end
    setfenv(create, {box = {space = {}, schema = {space = {create = create_from_old}}}})()
    grant_again(on_sequence, box.space[id].index[0].sequence_id)
end

-- Runs `script`, which creates the space, in place of any old one. Needs an open transaction.
function admin.define(name, script)
    local old = box.space[name]
    local old_format = old and old:format()
    local create = assert(loadstring(script))
    if old ~= nil then
        replace_space(old, create)
    else
        create()
    end
    return admin.settle_sharding(name, old_format)
end

function admin.replace(name, script)
    return box.atomic(admin.define, name, script)
end

-- Does nothing to a space that exists. `shape` is that of the space on other masters, or ''.
function admin.create(name, script, shape)
    return box.space[name] == nil and box.atomic(function()
        local unregistered = admin.define(name, script)
        if shape ~= '' and admin.shape(name) ~= shape then
            error(('other masters have the space as (%s), and this input gives (%s); create it ' ..
                   'here like there, or add --drop'):format(shape, admin.shape(name)), 0)
        end
        return unregistered
    end)
end

return admin
