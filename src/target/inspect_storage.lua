-- What writing straight to a vshard storage needs to know. It fails if a right is missing.
local name, read_ddl = ...

-- A delete without a key changes nothing, and is refused for lack of rights before anything else.
local _, refusal = pcall(box.internal.delete, box.space[name].id, 0, {})
if type(refusal) == 'cdata' and refusal.code == box.error.ACCESS_DENIED then
    error(refusal)
end

local function ddl(space)
    return read_ddl and box.space[space] and box.space[space]:get(name) or {}
end
local func = ddl('_ddl_sharding_func')

return {
    buckets = (rawget(_G, 'vshard') or require('vshard')).storage.buckets_discovery(),
    sharding_key_def = ddl('_ddl_sharding_key')[2],
    sharding_func_def = func[3] ~= nil and {body = func[3]} or func[2],
}
