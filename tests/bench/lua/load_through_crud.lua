-- The peer for a cluster: tarantool load_through_crud.lua URI SPACE FILE
local fiber = require('fiber')
local each_row = dofile(require('fio').dirname(arg[0]) .. '/csv_rows.lua')

local senders, rows_in_call = 4, 300
local options = {noreturn = true, timeout = 60}
local router = require('net.box').connect(arg[1])
local batches, outcomes = fiber.channel(senders), fiber.channel(senders)

local function send_all()
    while true do
        local batch = batches:get()
        if #batch == 0 then
            return
        end
        local _, errors = router:call('crud.insert_many', {arg[2], batch, options})
        assert(errors == nil, errors ~= nil and errors[1].err)
    end
end

for _ = 1, senders do
    fiber.create(function()
        local ok, reason = pcall(send_all)
        if not ok then
            io.stderr:write(tostring(reason), '\n')
            os.exit(1)
        end
        outcomes:put(true)
    end)
end

local batch = table.new(rows_in_call, 0)
each_row(arg[3], function(row)
    batch[#batch + 1] = row
    if #batch == rows_in_call then
        batches:put(batch)
        batch = table.new(rows_in_call, 0)
    end
end)
if #batch > 0 then
    batches:put(batch)
end
-- An empty batch ends a sender.
for _ = 1, senders do
    batches:put({})
    outcomes:get()
end
os.exit(0)
