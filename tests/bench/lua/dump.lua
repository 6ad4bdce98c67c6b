-- The peer of export: tarantool dump.lua URI SPACE FILE box|crud
local csv = require('csv')
local fio = require('fio')

local rows_in_page = 5000
local server = require('net.box').connect(arg[1])
local file = assert(fio.open(arg[3], {'O_WRONLY', 'O_CREAT', 'O_TRUNC'}, tonumber('644', 8)))

-- Each returns a future, so that the server finds the next page while this one is written.
local ask = {}

function ask.box(last)
    return server.space[arg[2]]:select(last and last[1],
        {iterator = 'GT', limit = rows_in_page, is_async = true})
end

function ask.crud(last)
    local options = {first = rows_in_page, batch_size = rows_in_page, after = last, timeout = 60}
    return server:call('crud.select', {arg[2], box.NULL, options}, {is_async = true})
end

local future = ask[arg[4]]()
while true do
    local rows = assert(future:wait_result(60))
    rows = arg[4] == 'crud' and rows[1].rows or rows
    if #rows == 0 then
        break
    end
    future = ask[arg[4]](rows[#rows])
    for i = 1, arg[4] == 'box' and #rows or 0 do
        rows[i] = rows[i]:totable()
    end
    assert(file:write(csv.dump(rows)))
end
assert(file:fsync())
os.exit(0)
