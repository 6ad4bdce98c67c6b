-- Calls `take` with each row of a CSV file of the standard shape, converted in place.
local csv = require('csv')
local fio = require('fio')

return function(path, take)
    local file = assert(fio.open(path, {'O_RDONLY'}))
    for _, row in csv.iterate(file, {chunk_size = 256 * 1024, skip_head_lines = 1}) do
        row[1] = tonumber(row[1])
        row[5] = tonumber(row[5])
        row[6] = tonumber(row[6])
        row[7] = row[7] == 'true'
        row[8] = row[8] and tonumber(row[8]) or box.NULL
        take(row)
    end
    file:close()
end
