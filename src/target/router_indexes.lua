-- Before crud.schema, only the router's own connections to the storages know a space's indexes.
local name = ...
local _, replica_set = next(require('vshard').router.routeall())

local indexes = {}
for id, index in pairs(replica_set.master.conn.space[name].index) do
    if type(id) == 'number' then
        table.insert(indexes, {id = id, name = index.name, unique = index.unique, parts = index.parts})
    end
end
return indexes
