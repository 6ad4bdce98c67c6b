-- Takes the codes of the server's conditions. Returns a function that tells whether the error of a
-- write is the row's own fault.
local is_condition = {}
for _, code in ipairs({...}) do
    is_condition[code] = true
end
local can_blame_row = {ClientError = true, CustomError = true, LuajitError = true}

return function(err)
    return can_blame_row[err.base_type or err.type] and not is_condition[err.code or 0]
end
