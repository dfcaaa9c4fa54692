package tables

// What the names of columns say, for those who propose a schema.

// IsRoleWord reports whether a word says only what one row is to another, as sender, home and parent do.
func IsRoleWord(word string) bool { return isAmong(word, roleWords) }

// IsPersonWord reports whether a word names those who rate, buy, visit or write.
func IsPersonWord(word string) bool { return isAmong(word, personWords) }

// IsThingWord reports whether a word names what they rate, buy, visit or write.
func IsThingWord(word string) bool { return isAmong(word, thingWords) }

// NamesMoment reports whether a column of numbers is named like a time, and not like a length of time or an amount.
func NamesMoment(name string) bool { return endsInTime(name) && !hasWord(name, durationWords) }
