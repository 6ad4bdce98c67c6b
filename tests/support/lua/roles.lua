-- The parts that a test server can play. Each function may run again, to apply a new master.
--
-- `options` has this server's `address`; `sets`, each a list of addresses with the index of its
-- `master`; a number that tells this `cluster` from others; whether to load `crud`; the users'
-- `password`; and more box.cfg options in `config`.
local fiber = require('fiber')

local roles = {}

local bucket_count = 3000
local crud_functions = {
    'insert_many', 'replace_many', 'get', 'select', 'schema', 'len', 'truncate',
}

local function uuid_of(options, set, member)
    return ('%08d-%04x-4000-8000-%012d'):format(set, options.cluster, member)
end

local function locate(options)
    for set, members in ipairs(options.sets) do
        for member, address in ipairs(members) do
            if address == options.address then
                return set, member
            end
        end
    end
end

local function box_config(options, config)
    config.log_level = 4
    for name, value in pairs(options.config) do
        config[name] = value
    end
    return config
end

-- A master must come up while its replica is down; a new replica must wait for its master.
local function replicated_config(options, is_master, config)
    config.replication_timeout = 0.1
    config.replication_connect_quorum = 0
    config.replication_connect_timeout = is_master and 0.05 or 5
    config.replication_sync_timeout = 0.05
    return box_config(options, config)
end

local function create_users(options)
    if box.info.ro then
        return
    end
    box.once('users', function()
        for _, name in ipairs({'loader', 'clerk', 'writer'}) do
            box.schema.user.create(name, {password = options.password})
        end
        box.schema.user.grant('loader', 'super')
    end)
end

local function grant_to_limited_users(privilege, kind, name)
    for _, user in ipairs({'clerk', 'writer'}) do
        box.schema.user.grant(user, privilege, kind, name, {if_not_exists = true})
    end
end

local function publish_crud(crud)
    rawset(_G, 'crud', crud)
    for _, name in ipairs(crud_functions) do
        box.schema.func.create('crud.' .. name, {if_not_exists = true})
        grant_to_limited_users('execute', 'function', 'crud.' .. name)
    end
end

-- TTBULK_CRUD=none shows how the tests fare on a machine that has neither module.
function roles.have_real_crud()
    return os.getenv('TTBULK_CRUD') ~= 'none'
        and package.search('crud') ~= nil and package.search('vshard') ~= nil
end

local function load_vshard()
    require('net_box_fix')
    rawset(_G, 'vshard', require(roles.have_real_crud() and 'vshard' or 'vshard_stand_in'))
    return _G.vshard
end

local function load_crud()
    return roles.have_real_crud() and require('crud') or require('vshard_stand_in').crud
end

local function vshard_config(options)
    local sharding = {}
    for set, members in ipairs(options.sets) do
        local replicas = {}
        for member, address in ipairs(members) do
            replicas[uuid_of(options, set, member)] = {
                uri = ('storage:%s-of-storage@%s'):format(options.password, address),
                name = ('storage_%d_%d'):format(set, member),
                master = member == members.master,
            }
        end
        sharding[uuid_of(options, set, 0)] = {replicas = replicas}
    end
    -- Buckets move only when a test moves them.
    return {sharding = sharding, bucket_count = bucket_count, rebalancer_mode = 'off'}
end

local function start_router(options, config)
    local router = load_vshard().router
    router.cfg(config)
    box.once('buckets', function()
        assert(router.bootstrap({if_not_bootstrapped = true, timeout = 60}))
    end)
    local deadline = fiber.clock() + 5
    while router.info().bucket.unknown > 0 and fiber.clock() < deadline do
        router.discovery_wakeup()
        fiber.sleep(0.005)
    end
    create_users(options)
    if options.crud then
        load_crud().init_router()
        publish_crud(load_crud())
    end
end

function roles.plain(options)
    local members = options.sets[1]
    local is_master = members[members.master] == options.address
    local config = {listen = options.address, read_only = not is_master}
    if #members == 1 then
        box.cfg(box_config(options, config))
    else
        config.replication = {}
        for member, address in ipairs(members) do
            config.replication[member] = ('loader:%s@%s'):format(options.password, address)
        end
        box.cfg(replicated_config(options, is_master, config))
    end
    create_users(options)
end

function roles.stand_in(options)
    roles.plain(options)
    publish_crud(require('crud_stand_in'))
end

function roles.storage(options)
    local set, member = locate(options)
    local is_master = member == options.sets[set].master
    local config = replicated_config(options, is_master, vshard_config(options))
    load_vshard().storage.cfg(config, uuid_of(options, set, member))
    create_users(options)
    if is_master then
        grant_to_limited_users('read', 'space', '_bucket')
        -- Early crud works as vshard's user, and leaves its rights to the application.
        box.schema.user.grant('storage', 'super', nil, nil, {if_not_exists = true})
    end
    if options.crud then
        load_crud().init_storage()
    end
end

function roles.router(options)
    box.cfg(box_config(options, {listen = options.address}))
    start_router(options, vshard_config(options))
end

function roles.playground(options)
    roles.storage(options)
    start_router(options, vshard_config(options))
    box.schema.user.grant('guest', 'super', nil, nil, {if_not_exists = true})
end

return roles
