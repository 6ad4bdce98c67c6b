-- What the example servers share: a throwaway data directory, a user and the space `products`.
local fio = require('fio')

local demo = {}

-- Returns the box.cfg options of a server that leaves no files behind.
function demo.config(listen)
    local directory = fio.tempdir()
    box.ctl.on_shutdown(function()
        fio.rmtree(directory)
    end)
    package.setsearchroot() -- work_dir changes the directory in which rocks are looked for.
    return {listen = listen, work_dir = directory, log = 'tarantool.log'}
end

function demo.create_products(options)
    local format = {
        {name = 'id', type = 'unsigned'},
        {name = 'name', type = 'string'},
        {name = 'price', type = 'decimal'},
        {name = 'in_stock', type = 'boolean'},
    }
    if options.sharded then
        table.insert(format, 2, {name = 'bucket_id', type = 'unsigned'})
    end
    local space = box.schema.space.create('products', {format = format})
    space:create_index('primary', {parts = {'id'}})
    if options.sharded then
        space:create_index('bucket_id', {parts = {'bucket_id'}, unique = false})
    end
end

-- For a demonstration only: docs/privileges.md has the rights that a real user needs.
function demo.create_user()
    box.schema.user.create('demo', {password = 'demo'})
    box.schema.user.grant('demo', 'super')
end

function demo.announce(listen)
    print('Ready; Ctrl-C stops the server and drops its data. In another terminal, try:')
    print(('  build/ttbulk import demo:demo@%s examples/products.csv products'):format(listen))
    io.stdout:flush()
end

return demo
