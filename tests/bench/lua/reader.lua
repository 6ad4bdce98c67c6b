-- An application that reads by key until its stdin closes, then prints its 99th percentile delay
-- in milliseconds: tarantool reader.lua URI SPACE box|crud
local clock = require('clock')
local fiber = require('fiber')
local socket = require('socket')

local interval = 0.002
local server = require('net.box').connect(arg[1])
local delays, sent = {}, 0

local function get(key)
    if arg[3] == 'crud' then
        local _, err = server:call('crud.get', {arg[2], key, {timeout = 60}})
        assert(err == nil)
    else
        server.space[arg[2]]:get(key)
    end
end

local function timed_get(key)
    local start = clock.monotonic()
    if not pcall(get, key) then
        io.stderr:write('a read failed\n')
        os.exit(1)
    end
    table.insert(delays, clock.monotonic() - start)
end

-- The first requests load schemas and routes.
for key = 1, 20 do
    get(key)
end
print('ready')
io.stdout:flush()

-- Requests do not wait for each other, so a stall counts against all that fall into it.
repeat
    sent = sent + 1
    fiber.create(timed_get, sent)
until socket.iowait(0, 'R', interval) ~= ''
while #delays < sent do
    fiber.sleep(interval)
end

table.sort(delays)
print(delays[math.ceil(#delays * 0.99)] * 1000)
os.exit(0)
