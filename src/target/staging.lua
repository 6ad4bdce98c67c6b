-- An all-or-nothing load, on one master. Takes the tables of space_admin.lua and move_rows.lua,
-- and returns one like them.
--
-- Rows wait in one space. Another holds a label, {0, plan, phase}, and a mark for each bucket whose
-- rows are committed; a plain instance counts as bucket 1. Both are sharded like the target, so a
-- bucket that moves takes its old rows, its staged rows and its mark along. The phase is 'loading',
-- then 'sealed', and from this master's first commit 'begun'.
local admin, mover = ...

local digest = require('digest')
local msgpack = require('msgpack')

local staging = {}

local most_refusals = 10000
-- What vinyl holds in memory for a statement in each index, beyond the tuple.
local vinyl_statement_bytes = 80

local function rows_name(name)
    return '_ttbulk_rows_' .. name
end

local function marks_name(name)
    return '_ttbulk_marks_' .. name
end

local function label_of(name)
    local marks = box.space[marks_name(name)]
    return marks and marks:get(0)
end

local function require_label(name, id)
    local label = label_of(name)
    if label == nil or label[2].id ~= id then
        error('the staged rows are gone', 0)
    end
    return label
end

function staging.state(name)
    local label = label_of(name)
    -- A step whose reply was lost may be running still, or waiting unseen for its quorum. A write
    -- to the label comes after it, or undoes it.
    if label ~= nil and label[3] == 'sealed' then
        label = box.space[marks_name(name)]:update(0, {})
    end
    return {
        exists = box.space[marks_name(name)] ~= nil,
        id = label and label[2].id,
        begun = label and label[3] == 'begun',
    }
end

local function find_referrer(target)
    for _, space in box.space._vspace:pairs() do
        for _, holder in ipairs({space[6], unpack(space[7])}) do
            for _, key in pairs(holder.foreign_key or {}) do
                if key.space == target.id and space[1] ~= target.id then
                    return space[3]
                end
            end
        end
    end
end

local function obstacle_to_replacing(target, plan)
    local referrer = find_referrer(target)
    local why = admin.has_triggers(target) and 'its triggers would be lost'
        or referrer and ('a foreign key of space "%s" refers to it'):format(referrer)
        or (plan.vinyl or target.engine == 'vinyl')
            and 'no transaction can redefine a space to or from vinyl and also fill it'
        or box.cfg.memtx_use_mvcc_engine and 'under MVCC readers would see it empty for a moment'
    return why and why .. '; --truncate in place of --drop keeps the schema, and needs no such step'
end

local function vinyl_obstacle(target, plan)
    local indexes = #box.space._vindex:select(target.id)
    local statements = plan.rows + (plan.clear and target:len() or 0)
    local needed = plan.bytes + statements * indexes * vinyl_statement_bytes
    return needed > box.cfg.vinyl_memory
        and ('a vinyl transaction must fit in vinyl_memory, which is %d MiB, and this one needs ' ..
             'about %d MiB'):format(box.cfg.vinyl_memory / 2 ^ 20, needed / 2 ^ 20 + 1)
end

-- Why the step could not keep its promise, if that can be told beforehand.
function staging.obstacle(name, plan)
    local target = box.space[name]
    if target == nil then
        return nil
    elseif plan.script ~= '' then
        return obstacle_to_replacing(target, plan)
    elseif plan.sharded and target.index.bucket_id == nil then
        return 'it has no index named bucket_id, by which staged rows could follow their buckets'
    end
    return target.engine == 'vinyl' and vinyl_obstacle(target, plan)
end

-- Rejects what the target would on its own. Foreign keys are left to the step, since they would
-- pin other spaces, and the rows that they refer to may come in the same input.
local function create_like(target, name, sharded)
    local model = box.space._vspace:get(target.id)
    local format = model[7]
    for _, field in ipairs(format) do
        field.foreign_key = nil
    end
    local flags = setmetatable({constraint = model[6].constraint}, {__serialize = 'map'})
    local id = box.schema.space.create(name, {engine = model[4], field_count = model[5]}).id
    box.space._space:update(id, {{'=', 6, flags}, {'=', 7, format}})
    for _, index in ipairs(box.space._vindex:select(target.id)) do
        local unique = index[2] == 0 or index[5].unique and index[5].func == nil
        if unique or sharded and index[3] == 'bucket_id' then
            box.space._index:insert(index:update({{'=', 1, id}}))
        end
    end
end

-- `script` creates the space for the rows, or is '' if that is to be like the target.
function staging.create(name, plan, script)
    box.atomic(function()
        if script ~= '' then
            assert(loadstring(script))()
        else
            create_like(box.space[name], rows_name(name), plan.sharded)
        end
        -- Marks are written in the step's transaction, which can use only one engine.
        local engine = script == '' and box.space[name].engine or 'memtx'
        box.schema.space.create(marks_name(name), {engine = engine}):create_index('bucket_id')
    end)
    box.space[marks_name(name)]:insert({0, plan, 'loading'})
    return admin.sharding_after(name, box.space[rows_name(name)])
end

-- The same for a line however often it is staged, since it keeps a generated key too.
local function signature(tuple)
    return digest.sha1_hex(msgpack.encode(tuple))
end

-- Multikey and functional indexes have no single key to look for, and are left to the step.
local function unique_lookups(target, replace)
    local lookups = {}
    for _, row in ipairs(box.space._vindex:select(target.id)) do
        local index = target.index[row[2]]
        local plain, key_of = pcall(mover.key_extractor, index)
        if index.unique and plain and row[5].func == nil and not (replace and index.id == 0) then
            table.insert(lookups, {index = index, key_of = key_of})
        end
    end
    return lookups
end

local function has_null(key)
    for part = 1, #key do
        if key[part] == nil then
            return true
        end
    end
    return false
end

-- Has the staging space reject, for ttbulk's writer alone, the rows that are duplicates in the
-- target and those that an earlier step has refused, so that each gets its verdict by line.
function staging.guard(name, id, refusals)
    local plan = require_label(name, id)[2]
    local target, rows = box.space[name], box.space[rows_name(name)]
    if plan.script ~= '' then
        return
    end
    local keeps_rows = not plan.clear and target:len() > 0
    local lookups = keeps_rows and unique_lookups(target, plan.replace) or {}
    local refused = {}
    for _, refusal in ipairs(refusals) do
        refused[refusal[1]] = {code = refusal[2], reason = refusal[3]}
    end
    local primary_key = mover.key_extractor(target.index[0])
    local function check(_, tuple)
        if tuple == nil or rawget(box.session.storage, 'ttbulk') == nil then
            return
        end
        local refusal = #refusals > 0 and refused[signature(tuple)]
        if refusal then
            box.error(refusal)
        end
        for _, lookup in ipairs(lookups) do
            local key = lookup.key_of(tuple)
            local rival = not has_null(key) and lookup.index:get(key)
            if rival and not (plan.replace and rows:get(primary_key(rival))) then
                box.error({
                    code = box.error.TUPLE_FOUND,
                    reason = ('Duplicate key exists in unique index "%s" in space "%s"')
                        :format(lookup.index.name, name),
                })
            end
        end
    end
    if #lookups + #refusals > 0 then
        rows:on_replace(check, rows:on_replace()[1])
    end
end

-- The log is in order, so a master that is sealed has every staged row.
function staging.seal(name, id)
    box.space[marks_name(name)]:replace({0, require_label(name, id)[2], 'sealed'})
end

local function list_refusals(target, failures)
    local refusals = {}
    for _, failure in ipairs(failures) do
        local message = failure.error.message
        if failure.statement == target.delete then
            error(('the old row %s cannot be deleted: %s'):format(failure.argument, message), 0)
        elseif #failures > most_refusals then
            error(('the space rejects %d rows, such as %s: %s')
                :format(#failures, failure.argument, message), 0)
        end
        local duplicate = failure.error.code == box.error.TUPLE_FOUND
        table.insert(refusals, {
            signature(failure.argument),
            duplicate and box.error.TUPLE_FOUND or box.error.PROC_LUA,
            message,
            tostring(failure.argument),
        })
    end
    return refusals
end

-- Nothing refers to a space that does not exist yet, so the staged one can simply become it.
local function take_name(rows, name)
    local sequence = rows.index[0].sequence_id
    rows:rename(name)
    if sequence ~= nil then
        box.schema.sequence.alter(sequence, {name = name .. '_seq'})
    end
    return admin.settle_sharding(name)
end

local function transact(name, id, held)
    local label = require_label(name, id)
    local plan, rows, marks = label[2], box.space[rows_name(name)], box.space[marks_name(name)]
    local defines = plan.script ~= '' and label[3] ~= 'begun'
    local wanted, result = {}, {refusals = {}}
    for bucket in pairs(held) do
        wanted[bucket] = defines or marks:get(bucket) == nil or nil
    end
    if defines and plan.is_new then
        result.unregistered = take_name(rows, name)
    elseif defines then
        result.unregistered = admin.define(name, plan.script)
    end
    if not plan.is_new and next(wanted) ~= nil then
        local target = box.space[name] or error('the space has been dropped meanwhile', 0)
        local field = plan.sharded and target.index.bucket_id.parts[1].fieldno
        local function is_wanted(tuple)
            return not field or wanted[tuple[field]]
        end
        local failures = mover.move_rows(target, rows, is_wanted, {
            clear = plan.clear,
            overwrite = plan.clear or plan.replace,
            skip_same = target.engine == 'memtx' and not admin.has_triggers(target),
        })
        result.refusals = list_refusals(target, failures)
    end
    for bucket in pairs(wanted) do
        marks:replace({bucket})
    end
    marks:replace({0, plan, 'begun'})
    return result
end

-- Commits the staged rows of each bucket that is here and has no mark, in one transaction, unless
-- the space refuses any. A rehearsal rolls back. Returns the refusals and the buckets covered.
function staging.step(name, id, rehearsal)
    admin.check_claim(name)
    -- A replica set that has joined since can have received no bucket.
    if label_of(name) == nil and box.space._bucket ~= nil and #admin.buckets() == 0 then
        return {}
    end
    local label = require_label(name, id)
    if label[3] == 'loading' then
        error('the staged rows are incomplete on this master', 0)
    end
    local function step(held)
        local ok, result = true, {}
        -- A new schema has no trigger or foreign key, and so can refuse nothing.
        if not (rehearsal and label[2].script ~= '') then
            box.begin()
            ok, result = pcall(transact, name, id, held)
            if ok and not rehearsal and #result.refusals == 0 then
                box.commit()
            end
            box.rollback()
        end
        if not ok then
            error(result, 0)
        end
        result.buckets = {}
        for bucket in pairs(held) do
            table.insert(result.buckets, bucket)
        end
        return result
    end
    return label[2].sharded and admin.holding_buckets(step) or step({true})
end

function staging.unlabel(name)
    if label_of(name) ~= nil then
        box.space[marks_name(name)]:delete(0)
    end
end

function staging.remove(name)
    for _, own in ipairs({rows_name(name), marks_name(name)}) do
        if box.space[own] ~= nil then
            box.space[own]:drop()
        end
    end
end

return staging
