std = 'luajit'
max_line_length = 100
read_globals = {
    '_TARANTOOL', 'box', 'tonumber64',
    os = {fields = {'setenv'}},
    package = {fields = {'search', 'setsearchroot'}},
    table = {fields = {'copy', 'deepcopy', 'new'}},
}
exclude_files = {'build*/'}
