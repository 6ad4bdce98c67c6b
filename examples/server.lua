#!/usr/bin/env tarantool
-- A throwaway Tarantool with an empty space `products`.
--
--   tarantool examples/server.lua [ADDRESS]
local demo = dofile(require('fio').pathjoin(require('fio').dirname(arg[0]), 'demo.lua'))

local listen = arg[1] or '127.0.0.1:3301'
box.cfg(demo.config(listen))
demo.create_products({sharded = false})
demo.create_user()
demo.announce(listen)
