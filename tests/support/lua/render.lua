-- A Lua value as JSON. Unlike the json module it keeps every digit, and it prints the same on every
-- Tarantool version.
local decimal = require('decimal')
local ffi = require('ffi')

local escapes = {['"'] = '\\"', ['\\'] = '\\\\', ['\n'] = '\\n', ['\r'] = '\\r', ['\t'] = '\\t'}

local function escape(letter)
    return escapes[letter] or ('\\u%04x'):format(letter:byte())
end

local function render_string(text)
    return '"' .. text:gsub('[%z\1-\31"\\]', escape) .. '"'
end

local function render_number(number)
    for digits = 15, 16 do
        local text = ('%.' .. digits .. 'g'):format(number)
        if tonumber(text) == number then
            return text
        end
    end
    return ('%.17g'):format(number)
end

local render

local function render_table(value)
    local hint = getmetatable(value) and getmetatable(value).__serialize
    local items = {}
    if hint ~= 'map' and (#value > 0 or next(value) == nil) then
        for index = 1, #value do
            items[index] = render(value[index])
        end
        return '[' .. table.concat(items, ',') .. ']'
    end
    for key, item in pairs(value) do
        table.insert(items, render_string(tostring(key)) .. ':' .. render(item))
    end
    table.sort(items)
    return '{' .. table.concat(items, ',') .. '}'
end

function render(value)
    local kind = type(value)
    if kind == 'string' then
        return render_string(value)
    elseif kind == 'number' then
        return render_number(value)
    elseif kind == 'table' then
        return render_table(value)
    elseif kind == 'boolean' or decimal.is_decimal(value) then
        return tostring(value)
    elseif ffi.istype('int64_t', value) or ffi.istype('uint64_t', value) then
        return (tostring(value):gsub('U?LL$', ''))
    elseif kind == 'nil' or ffi.istype('void *', value) then
        return 'null'
    elseif box.tuple.is(value) then
        return render_table(value:totable())
    end
    return render_string(tostring(value))
end

return render
