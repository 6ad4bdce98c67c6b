-- Stands between the converter, which deals in texts by position, and a --transform script, which
-- deals in Lua values by name.
local path, field_names, field_types, max_nesting, show_notice, tell_unknown_key = ...

local EXACT_INTEGERS = 2 ^ 53
local MAX_POSITION = 65536

local function fail(message, ...)
    error(message:format(...), 0)
end

local function show(...)
    local parts = {}
    for i = 1, select('#', ...) do
        parts[i] = tostring((select(i, ...)))
    end
    show_notice(table.concat(parts, ' '))
end

-- The script's globals are its own, so it cannot break the driver by reusing a name.
local globals = setmetatable({print = show}, {__index = _G})
local chunk, load_error = loadfile(path, 't', globals)
if chunk == nil then
    fail('%s', load_error)
end
local module = chunk()
local script = type(module) == 'table' and module or globals
local parse, transform = script.parse, script.transform
if parse == nil and transform == nil then
    fail('%s defines neither transform(row, source) nor parse(line, source)', path)
end

local function number_text(number)
    if number == math.floor(number) and math.abs(number) < 2 ^ 63 then
        return ('%.0f'):format(number)
    end
    for digits = 15, 16 do
        local text = ('%.' .. digits .. 'g'):format(number)
        if tonumber(text) == number then
            return text
        end
    end
    return ('%.17g'):format(number)
end

local function escape(character)
    return ('\\u%04x'):format(character:byte())
end

local function to_json(value, depth)
    local kind = type(value)
    if kind == 'string' then
        return '"' .. value:gsub('[%c"\\]', escape) .. '"'
    elseif kind == 'number' then
        local text = number_text(value)
        return text:find('n') and '{"$numberDouble":"' .. text .. '"}' or text
    elseif kind == 'boolean' then
        return tostring(value)
    elseif kind ~= 'table' then
        return kind == 'cdata' and tostring(value):match('^(-?%d+)U?LL$')
            or fail('a %s cannot be stored', kind)
    elseif depth == max_nesting then
        fail('a table is nested more than %d deep', max_nesting)
    end

    local keys, items = {}, {}
    for key in pairs(value) do
        keys[#keys + 1] = key
    end
    if #keys == #value then
        for i = 1, #keys do
            items[i] = to_json(value[i], depth + 1)
        end
        return '[' .. table.concat(items, ',') .. ']'
    end
    for _, key in ipairs(keys) do
        if type(key) ~= 'string' then
            fail('a table must be a list without holes, or have only string keys')
        end
    end
    table.sort(keys)
    for i, key in ipairs(keys) do
        items[i] = to_json(key) .. ':' .. to_json(value[key], depth + 1)
    end
    return '{' .. table.concat(items, ',') .. '}'
end

local function field_json(value, position)
    local field_type = field_types[position]
    local inexact = type(value) == 'number' and math.abs(value) >= EXACT_INTEGERS
    if inexact and field_type == 'integer' then
        fail('%.0f may have been rounded, as it is not below 2^53; return it as text', value)
    end
    local json = to_json(value, 0)
    return json == '[]' and field_type == 'map' and '{}' or json
end

local position_of = {}
for position, name in ipairs(field_names) do
    position_of[name] = name ~= '' and position or nil
end

local driver = {start = script.start, finish = script.finish}
local file_name, other_columns

function driver.begin_file(name, column_names)
    file_name, other_columns = name, {}
    for column, column_name in ipairs(column_names) do
        if column_name ~= '' and position_of[column_name] == nil then
            other_columns[column_name] = column
        end
    end
end

local function make_row(fields, cells)
    local row = {}
    for name, column in pairs(other_columns) do
        row[name] = cells[column]
    end
    for position, text in pairs(fields) do
        local name = field_names[position]
        row[name ~= '' and name or position] = text
    end
    return row
end

-- A forgotten `return` must not drop every row.
local function returned_row(name, ...)
    local row = ...
    if select('#', ...) == 0 or (row and type(row) ~= 'table') then
        fail('%s() must return a row, or nil to drop it', name)
    end
    return row
end

-- Returns the number of fields, their texts, and which of those are JSON; or nothing to drop.
function driver.run(fields, source, line, text)
    source.file, source.line, source.text = file_name, line, text
    local row
    if parse ~= nil then
        row = returned_row('parse', parse(text, source))
    else
        row = make_row(fields, source)
    end
    if row and transform ~= nil then
        row = returned_row('transform', transform(row, source))
    end
    if not row then
        return
    end

    local count, texts, is_json = 0, {}, {}
    for key, value in pairs(row) do
        local position = position_of[key]
        if type(key) == 'number' and key >= 1 and key <= MAX_POSITION and key % 1 == 0 then
            position = key
        end
        if position == nil and other_columns[key] == nil then
            if type(key) ~= 'string' or not tell_unknown_key(key) then
                fail('the row has the key "%s", which is neither a field nor a column',
                    tostring(key))
            end
        elseif position ~= nil and texts[position] ~= nil then
            fail('the row gives field %d both by name and by number', position)
        elseif position ~= nil then
            is_json[position] = type(value) ~= 'string'
            texts[position] = is_json[position] and field_json(value, position) or value
            count = math.max(count, position)
        end
    end
    return count, texts, is_json
end

return driver, parse ~= nil
