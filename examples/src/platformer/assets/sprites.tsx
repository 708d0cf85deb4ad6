<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="sprites" tilewidth="16" tileheight="16" tilecount="48" columns="8">
 <image source="sprites.png" width="128" height="96"/>
 <tile id="0" type="start"/>
 <tile id="16" type="coin"/>
 <tile id="20" type="spikes"/>
 <tile id="21" type="spring"/>
 <tile id="24" type="checkpoint"/>
 <tile id="25" type="goal"/>
</tileset>
