-- net.box of Tarantool 2.6.0, which Debian 12 ships, frees a remote error while Lua still uses it.
-- A router can then crash after a storage has refused a row. The cause is a cast that drops the
-- owning pointer, so make each such cast keep that pointer alive. Fixed in 2.6.3 and 2.7.2.
local ffi = require('ffi')

if _TARANTOOL:match('^2%.6%.[012]%-') or _TARANTOOL:match('^2%.7%.[01]%-') then
    local cast = ffi.cast
    local owners = setmetatable({}, {__mode = 'k'})
    ffi.cast = function(type, value) -- luacheck: ignore 122
        local result = cast(type, value)
        if type == 'const struct error &' then
            owners[result] = value
        end
        return result
    end
end
