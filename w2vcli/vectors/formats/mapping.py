from w2vcli.system.mapping import MappedFile as MappedFile
