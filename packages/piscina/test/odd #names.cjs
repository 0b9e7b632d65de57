module.exports = { 'a#b': () => 'a#b', '50%': () => '50%', echo: () => 'the other file' };
