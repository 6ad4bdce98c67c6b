-- Loads a supplier's price list into the space `products` of examples/server.lua:
--
--   ttbulk import demo:demo@127.0.0.1:3301 examples/transform.csv products \
--       --header --transform examples/transform.lua
local script = {}
local dropped

function script.start()
    dropped = 0
end

-- `row` holds the record's text, under the names of fields and of the file's other columns.
function script.transform(row)
    if row.status == 'discontinued' then
        dropped = dropped + 1
        return nil
    end
    -- An error rejects this row alone.
    row.id = assert(row.article:match('^ART%-(%d+)$'), 'the article must look like ART-123')
    row.name = row.brand .. ' ' .. row.model
    -- The price stays text, so the decimal field gets every digit.
    row.price = row.price:gsub('^%$', '')
    row.in_stock = tonumber(row.quantity) > 0
    return row
end

function script.finish()
    print(('Left out as discontinued: %d'):format(dropped))
end

return script
