std = 'luajit'
max_line_length = 100
read_globals = {
    '_TARANTOOL', 'tonumber64',
    box = {other_fields = true, fields = {session = {other_fields = true}}},
    os = {fields = {'setenv'}},
    package = {fields = {'search', 'setsearchroot'}},
    table = {fields = {'copy', 'deepcopy', 'new'}},
}
globals = {'box.session.storage'}
exclude_files = {'build*/'}
