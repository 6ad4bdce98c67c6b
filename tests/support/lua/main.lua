-- What every test server runs: boot.lua of its directory, then the side channel for eval().
local fiber = require('fiber')
local fio = require('fio')
local socket = require('socket')

local here = fio.dirname(arg[0])
package.path = ('%s/?.lua;%s/../../../examples/cluster/?.lua;%s'):format(here, here, package.path)
local other_crud = os.getenv('TTBULK_CRUD')
if other_crud ~= nil and other_crud ~= '' then
    -- Tarantool's own loaders may come before package.path, and so find the installed version.
    table.insert(package.loaders, 1, function(name)
        local path = ('%s/?.lua;%s/?/init.lua'):format(other_crud, other_crud)
        local file = package.searchpath(name, path)
        return file and assert(loadfile(file))
    end)
end

local render = require('render')

local function evaluate(code)
    -- From 2.11, a fiber that runs for a second without yielding is stopped.
    if fiber.set_slice ~= nil then
        fiber.self():set_max_slice(600)
        fiber.set_slice(600)
    end
    local value = assert(loadstring(code, 'eval'))()
    if type(value) == 'nil' then
        return ''
    end
    return type(value) == 'string' and value or render(value)
end

dofile('boot.lua')

-- A request is Lua up to the end of the stream. The reply is '+' and the value, or '-' and why not.
assert(socket.tcp_server('unix/', 'eval.sock', function(peer)
    local ok, result = pcall(evaluate, peer:read(2 ^ 30) or '')
    peer:write((ok and '+' or '-') .. tostring(result))
end))
