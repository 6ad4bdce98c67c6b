-- The peer for a plain instance. It runs inside the server, so no row crosses a socket.
local name, path = ...
local here = require('fio').dirname(debug.getinfo(1, 'S').source:sub(2))
local each_row = dofile(here .. '/csv_rows.lua')

local rows_in_transaction = 1000
local space = box.space[name]
local batch, size = {}, 0

-- Rows wait outside the transaction, because reading the file yields and so would abort it.
local function commit()
    box.begin()
    for i = 1, size do
        space:insert(batch[i])
    end
    box.commit()
    size = 0
end

each_row(path, function(row)
    size = size + 1
    batch[size] = row
    if size == rows_in_transaction then
        commit()
    end
end)
commit()
