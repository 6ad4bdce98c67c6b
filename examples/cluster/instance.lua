-- One member of the example cluster. start.sh runs it as: instance.lua NUMBER ADDRESS...
-- Number 0 is the router, 1 and 2 are the storages, and the addresses come in that order.
local here = require('fio').dirname(arg[0])
dofile(here .. '/net_box_fix.lua')
local demo = dofile(here .. '/../demo.lua')

local number = tonumber(arg[1])

local function address_of(member)
    return arg[2 + member]
end

local function uuid_of(storage, suffix)
    return ('%08d-0000-4000-8000-%012d'):format(storage, suffix)
end

local config = demo.config(address_of(number))
require('log').level(3) -- vshard is talkative before box.cfg sends the log to a file.
config.bucket_count = 3000
config.sharding = {}
for storage = 1, 2 do
    local uri = 'storage:storage@' .. address_of(storage)
    local master = {uri = uri, name = 'storage_' .. storage, master = true}
    config.sharding[uuid_of(storage, 0)] = {replicas = {[uuid_of(storage, 1)] = master}}
end

-- Clients call both modules by their global names.
local vshard, crud = require('vshard'), require('crud')
rawset(_G, 'vshard', vshard)
rawset(_G, 'crud', crud)

if number > 0 then
    vshard.storage.cfg(config, uuid_of(number, 1))
    demo.create_products({sharded = true})
    demo.create_user()
    crud.init_storage()
else
    vshard.router.cfg(config)
    crud.init_router()
    -- The storages start alongside, so the first attempts may find them not ready.
    while not vshard.router.bootstrap({if_not_bootstrapped = true})
        or select(2, crud.len('products')) ~= nil do
        require('fiber').sleep(0.1)
    end
    demo.create_user()
    demo.announce(address_of(number))
end
